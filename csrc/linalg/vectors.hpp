// Arithmetic on whole vectors.
#pragma once

#include "base/arithmetic.hpp"

namespace pyoptim {

using Point = std::vector<double>;

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// sums += factor * values
inline void add_scaled(double factor, std::span<const double> values, std::span<double> sums) {
  for (Index k = 0; k < std::ssize(values); ++k) sums[k] += factor * values[k];
}

/// The caller's number for a column. `names` is empty unless some columns have been left out.
inline Index name_of(Indices names, Index column) { return names.empty() ? column : names[column]; }

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

template <class Values>
auto gather(const Values& values, Indices positions) {
  std::vector<typename Values::value_type> found(positions.size());
  for (Index k = 0; k < std::ssize(positions); ++k) found[k] = values[positions[k]];
  return found;
}

/// out[positions[k]] = values[k]
inline void scatter(std::span<const double> values, Indices positions, std::span<double> out) {
  for (Index k = 0; k < std::ssize(positions); ++k) out[positions[k]] = values[k];
}

}  // namespace pyoptim
