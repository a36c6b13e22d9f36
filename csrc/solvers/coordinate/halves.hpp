// Shares out the variables of a sweep between two threads.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/arithmetic.hpp"

namespace pyoptim::coordinate {

/// Those with the longer columns and those with the shorter, each in their given order, with equal
/// work. Long columns overlap most, so they should be in one half.
inline std::array<std::vector<Index>, 2> halve_by_length(Indices variables, Indices lengths) {
  constexpr Index step_cost = 40;  // in entries
  const auto cost = [&](Index k) { return lengths[k] + step_cost; };
  const auto rank = [&](Index k) { return std::bit_width(static_cast<std::uint64_t>(cost(k))); };
  std::array<Index, 64> room{};
  for (const Index k : variables) room[rank(k)] += cost(k);
  Index left = std::reduce(room.begin(), room.end()) / 2;
  for (Index longest = std::ssize(room) - 1; longest >= 0; --longest) {
    room[longest] = std::min(room[longest], left);
    left -= room[longest];
  }
  std::array<std::vector<Index>, 2> halves;
  for (const Index k : variables) {
    halves[room[rank(k)] > 0 ? 0 : 1].push_back(k);
    room[rank(k)] -= cost(k);
  }
  return halves;
}

}  // namespace pyoptim::coordinate
