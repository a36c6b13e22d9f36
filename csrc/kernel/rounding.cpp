#include "kernel/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/errors.hpp"
#include "base/random.hpp"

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

double rounding_mass(std::span<const RoundingTerm> terms) {
  constexpr double bias = 0.01;
  constexpr double shared = 0.2;
  double total = 0;
  double net = 0;
  for (const RoundingTerm& term : terms) {
    total += std::abs(term.size);
    net += term.size;
  }
  if (total == 0) return 0;
  // A hash table of each key's share of the total, in which an empty slot has none.
  std::vector<RoundingTerm> shares(std::bit_ceil(terms.size() + (terms.size() / 2) + 1));
  const std::size_t mask = shares.size() - 1;
  for (const auto& [key, size] : terms) {
    std::size_t slot = scramble(key) & mask;
    while (shares[slot].size != 0 && shares[slot].row_key != key) slot = (slot + 1) & mask;
    shares[slot] = {key, shares[slot].size + (std::abs(size) / total)};
  }
  double squares = 0;
  for (const RoundingTerm& share : shares) squares += share.size * share.size;
  return (total * (std::sqrt(squares) + bias)) + (shared * std::abs(net));
}

}  // namespace pyoptim
