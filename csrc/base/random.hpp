// Random numbers that are the same with every compiler, unlike the standard distributions.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// A one-to-one mix of the bits (the SplitMix64 finaliser).
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  /// Uniform on [0, 1).
  double uniform() {
    state_ += 0x9e3779b97f4a7c15U;
    return static_cast<double>(scramble(state_) >> 11U) * 0x1p-53;
  }

  /// Uniform on 0 .. count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  void shuffle(std::span<Index> items) {
    for (Index left = std::ssize(items); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace pyoptim
