// What one row's scores say about its class.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "pyoptim/matrix.hpp"

namespace pyoptim::linear {

/// A single output is the score of class 1 against class 0.
constexpr Index classes_for(Index outputs) { return outputs == 1 ? 2 : outputs; }
constexpr Index outputs_for(Index classes) { return classes > 2 ? classes : 1; }

inline Index best_class(std::span<const double> scores) {
  if (scores.size() == 1) return static_cast<Index>(scores[0] > 0);
  return std::ranges::max_element(scores) - scores.begin();
}

/// Writes one for each class. Small ones keep their relative accuracy.
inline void to_probabilities(std::span<const double> scores, double* out) {
  const Index best = best_class(scores);
  if (scores.size() == 1) {
    const double odds = std::exp(-std::abs(scores[0]));
    const double larger = 1 / (1 + odds);
    out[best] = larger;
    out[1 - best] = odds * larger;
    return;
  }
  double total = 0;
  for (Index k = 0; k < std::ssize(scores); ++k) {
    out[k] = scores[k] == scores[best] ? 1 : std::exp(scores[k] - scores[best]);
    total += out[k];
  }
  for (Index k = 0; k < std::ssize(scores); ++k) out[k] /= total;
}

}  // namespace pyoptim::linear
