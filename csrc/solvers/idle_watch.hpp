// Counts the rounds in which a method that should gain in each of them has not.
#pragma once

#include "base/arithmetic.hpp"

namespace pyoptim {

class IdleWatch {
 public:
  /// A round gains if the objective falls by more than `noise`, or the optimality by 30%, since
  /// each last did so. `advanced` vouches for a gain that neither shows.
  void note(double objective, double noise, double optimality, bool advanced = false) {
    const bool lower = objective < objective_ - noise;
    const bool nearer = optimality < 0.7 * optimality_;
    if (lower) objective_ = objective;
    if (nearer) optimality_ = optimality;
    rounds_ = lower || nearer || advanced ? 0 : rounds_ + 1;
  }

  /// Since the last gain.
  [[nodiscard]] Index rounds() const { return rounds_; }
  [[nodiscard]] double best_optimality() const { return optimality_; }

 private:
  double objective_ = infinity;
  double optimality_ = infinity;
  Index rounds_ = 0;
};

}  // namespace pyoptim
