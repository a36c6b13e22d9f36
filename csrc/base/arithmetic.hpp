// Small sums on counts and ranges.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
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
  constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52U;
  const double largest = std::clamp(largest_magnitude(values), 0x1p-1000, 0x1p1000);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(largest) & exponent);
}

/// For a test that few pass. Blocks are first tested whole, which vectorises.
template <class Test>
std::vector<Index> positions_where(Index count, const Test& passes) {
  constexpr Index block = 64;
  std::vector<Index> found;
  for (Index first = 0; first < count; first += block) {
    const Index end = std::min(first + block, count);
    double any = 0;
    for (Index k = first; k < end; ++k) any = passes(k) ? 1 : any;
    for (Index k = first; any != 0 && k < end; ++k) {
      if (passes(k)) found.push_back(k);
    }
  }
  return found;
}

inline std::vector<Index> index_range(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

}  // namespace pyoptim
