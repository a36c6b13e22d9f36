// Small sums on counts and ranges.
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The largest relative error of one rounding.
template <class T>
inline constexpr double unit_roundoff = std::numeric_limits<T>::epsilon() / 2;

using Indices = std::span<const Index>;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

/// Up to `count` items from `begin` on.
template <class T>
std::span<T> slice(std::span<T> items, Index begin, Index count) {
  return items.subspan(begin, std::min(count, std::ssize(items) - begin));
}

/// A divisor that brings the largest of the values near 1 without rounding any.
inline double power_of_two_scale(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return std::exp2(std::clamp(std::logb(largest), -1000.0, 1000.0));
}

inline std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

}  // namespace pyoptim
