// Arithmetic on whole vectors.
#pragma once

#include "base/arithmetic.hpp"

namespace pyoptim {

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

inline double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// sums += factor * values
inline void add_scaled(double factor, std::span<const double> values, std::span<double> sums) {
  for (Index k = 0; k < std::ssize(values); ++k) sums[k] += factor * values[k];
}

template <class Values>
auto gather(const Values& values, Indices positions) {
  std::vector<typename Values::value_type> found(positions.size());
  for (Index k = 0; k < std::ssize(positions); ++k) found[k] = values[positions[k]];
  return found;
}

}  // namespace pyoptim
