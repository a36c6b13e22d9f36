#include "kernel/rounding.hpp"

#include <algorithm>
#include <cmath>

namespace pyoptim {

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
