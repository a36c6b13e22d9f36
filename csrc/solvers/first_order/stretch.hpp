// A run of stochastic steps. Each waits for the one before, so all that can be is worked out first.
#pragma once

#include "linalg/rows.hpp"
#include "objective/losses.hpp"

namespace pyoptim {

/// What a row's own norm does to its step.
enum class RowRule : std::uint8_t {
  plain,
  capped,        ///< shortened to 1 / (weight * norm), where the norm includes the loss's curvature
  aggressive,    ///< passive-aggressive I: min(step, loss / norm)
  aggressive_2,  ///< passive-aggressive II: loss / (norm + 1 / (2 step))
};

inline bool is_aggressive(RowRule rule) {
  return rule == RowRule::aggressive || rule == RowRule::aggressive_2;
}

/// The arrays have an entry for each of `count` draws, but `sizes` has one for each batch.
struct Stretch {
  Loss loss;
  RowRule rule;
  std::span<const double> norms;  ///< by row
  /// Those beyond `count` are only prefetched, `ahead` draws early; 0 for not at all.
  Indices draws;
  Index count;
  Index batch_size;
  Index ahead;
  std::span<const double> sizes;
  const double* targets;
  /// The weights, with any cap.
  const double* pulls;
  double* predictions;

  /// `size` is that of the draw's step.
  template <class TypedLoss>
  [[nodiscard]] double slope(const TypedLoss& typed, Index k, double size) const {
    if (pulls[k] == 0) return 0;
    const double plain = pulls[k] * typed.slope(predictions[k], targets[k]);
    if (!is_aggressive(rule)) return plain;
    const double norm = norms[draws[k]];
    const double value = typed.value(predictions[k], targets[k]);
    if (rule == RowRule::aggressive_2) return plain * (value / ((size * norm) + 0.5));
    return norm > 0 ? plain * std::min(value / (size * norm), 1.0) : 0;
  }

  /// Takes the steps. `slopes` has room for a batch, whose size may come as a constant.
  template <class AnyRows, class Predict, class Step>
  void take(const AnyRows& rows, auto most, double* slopes, const Predict& predict,
            const Step& step) const {
    Index first = 0;
    for (const double size : sizes) {
      const Index length = most == 1 ? 1 : std::min<Index>(most, count - first);
      const Indices batch = draws.subspan(first, length);
      predict(batch, predictions + first);
      with_loss(loss, [&](const auto& typed) {
        for (Index k = 0; k < length; ++k) slopes[k] = slope(typed, first + k, size);
      });
      // Shuffled rows defeat the hardware's prefetching. Here, it overlaps the wait for the slopes.
      for (Index k = first; ahead > 0 && k < first + length; ++k) {
        if (k + (2 * ahead) >= std::ssize(draws)) break;
        rows.prefetch_place(draws[k + (2 * ahead)]);
        rows.prefetch(draws[k + ahead]);
      }
      step(batch, slopes, size);
      first += length;
    }
  }
};

}  // namespace pyoptim
