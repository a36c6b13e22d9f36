// Small sums on counts and ranges.
#pragma once

#include <algorithm>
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

inline std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

}  // namespace pyoptim
