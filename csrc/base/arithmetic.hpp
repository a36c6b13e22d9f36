// Small sums on counts and ranges.
#pragma once

#include <algorithm>
#include <array>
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

struct Interval {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

/// Up to `count` items from `begin` on.
template <class T>
std::span<T> slice(std::span<T> items, Index begin, Index count) {
  return items.subspan(begin, std::min(count, std::ssize(items) - begin));
}

inline double largest_magnitude(std::span<const double> values) {
  // Several run side by side, since each comparison waits for the last. NaN is passed over.
  std::array<double, 4> largest{};
  std::size_t k = 0;
  for (; k + 4 <= values.size(); k += 4) {
    for (std::size_t i = 0; i < 4; ++i) largest[i] = std::max(largest[i], std::abs(values[k + i]));
  }
  for (; k < values.size(); ++k) largest[0] = std::max(largest[0], std::abs(values[k]));
  return std::ranges::max(largest);
}

/// A divisor that brings the largest of the values near 1 without rounding any.
inline double power_of_two_scale(std::span<const double> values) {
  return std::exp2(std::clamp(std::logb(largest_magnitude(values)), -1000.0, 1000.0));
}

inline std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

}  // namespace pyoptim
