// Threaded sums of long vectors that round the same way for any number of threads.
#pragma once

#include <bit>
#include <vector>

#include "base/team.hpp"

namespace pyoptim {

/// Cuts 0 .. count into segments, runs `body(begin, end, sums, team)` on each with `width` zeros of
/// its own, and adds those up in order. A lone segment has the whole team. The body must poll.
template <class Body>
std::vector<double> sum_over_segments(Index count, Index width, double cycles, const Team& team,
                                      const Body& body) {
  constexpr Index most_values = 8'000'000;
  const auto worthwhile = static_cast<Index>(cycles / (1e5 + (16.0 * static_cast<double>(width))));
  const auto most =
      std::clamp<Index>(std::min({count, worthwhile, most_values / (width + 1)}), 1, 32);
  const auto segments = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(most)));
  std::vector<std::vector<double>> sums(segments);
  team.for_each(segments, cycles, [&](Index segment, int) {
    sums[segment].reserve(width + 8);  // so that no two share a cache line
    sums[segment].resize(width);
    body(segment * count / segments, (segment + 1) * count / segments, sums[segment].data(),
         segments == 1 ? team : team.alone());
  });
  team.for_ranges(segments > 1 ? width : 0, 8, segments, [&](Index begin, Index end, int) {
    for (Index segment = 1; segment < segments; ++segment) {
      for (Index k = begin; k < end; ++k) sums[0][k] += sums[segment][k];
    }
  });
  return std::move(sums[0]);
}

/// The sum of `term(j)`, which may also write to entry j of any vector.
template <class Term>
double sum_terms(Index size, const Team& team, const Term& term) {
  constexpr Index lanes = 4;
  const auto add = [&](Index begin, Index end, double* sums, const Team&) {
    double own[lanes] = {};
    Index j = begin;
    for (; j + lanes <= end; j += lanes) {
      for (Index k = 0; k < lanes; ++k) own[k] += term(j + k);
    }
    for (; j < end; ++j) own[0] += term(j);
    *sums = (own[0] + own[1]) + (own[2] + own[3]);
  };
  return sum_over_segments(size, 1, 3.0 * size, team, add)[0];
}

}  // namespace pyoptim
