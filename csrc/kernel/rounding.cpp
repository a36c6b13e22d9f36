#include "kernel/rounding.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace pyoptim {

bool suits_float32(std::span<const RowRounding> rows) {
  return std::ranges::any_of(
      rows, [](const RowRounding& row) { return row.sensitivity.as_column >= least_float32_size; });
}

double typical_kernel_value(std::span<const RowRounding> rows) {
  std::vector<double> sizes;
  for (std::size_t row = 0; row < rows.size(); row += 1 + (rows.size() / 64)) {
    sizes.push_back(rows[row].sensitivity.as_column);
  }
  std::ranges::sort(sizes);
  return sizes[sizes.size() / 2] * sizes[sizes.size() / 2];
}

void refuse_overflow(Index row) {
  refuse("The kernel overflows on row ", row, " of X. Scale the data, or lower gamma or degree.");
}

double rounding_mass(std::vector<RoundingTerm>& terms) {
  constexpr double bias = 0.01;
  constexpr double shared = 0.2;
  std::ranges::sort(terms, {}, &RoundingTerm::row_key);
  double total = 0;
  double net = 0;
  for (const RoundingTerm& term : terms) {
    total += std::abs(term.size);
    net += term.size;
  }
  if (total == 0) return 0;
  double squares = 0;
  for (auto next = terms.begin(); next != terms.end();) {
    double share = 0;
    for (const auto key = next->row_key; next != terms.end() && next->row_key == key; ++next) {
      share += std::abs(next->size) / total;
    }
    squares += share * share;
  }
  return (total * (std::sqrt(squares) + bias)) + (shared * std::abs(net));
}

}  // namespace pyoptim
