// Tells when SMO has stopped getting anywhere.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"

namespace pyoptim::smo {

class StallWatch {
 public:
  /// An objective that may fall for ever is no sign of progress.
  explicit StallWatch(bool objective_is_bounded) : trusts_objective_(objective_is_bounded) {}

  [[nodiscard]] bool stalled() const { return stalled_; }

  /// `sweep` is the number of rounds that could visit every variable once. An infinite objective is
  /// one that says nothing.
  void record_round(bool moved, double violation, double objective, Index sweep) {
    const bool fell =
        trusts_objective_ && objective < best_objective_ - (1e-13 * std::abs(objective));
    if (violation < best_violation_ || fell) {
      best_violation_ = std::min(best_violation_, violation);
      best_objective_ = objective;
      idle_rounds_ = 0;
    }
    stalled_ = !moved || ++idle_rounds_ > 200 + (40 * sweep);
  }

  /// For when the residuals or the active set have changed under the solver.
  void reset() { *this = StallWatch(trusts_objective_); }

 private:
  bool trusts_objective_;
  bool stalled_ = false;
  Index idle_rounds_ = 0;
  double best_violation_ = infinity;
  double best_objective_ = infinity;
};

}  // namespace pyoptim::smo
