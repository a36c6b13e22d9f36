// Newton's method on a sum of losses plus sum_j ridge_j x_j^2 / 2.
#pragma once

#include "solvers/newton/directions.hpp"

namespace pyoptim::newton {

class Iterate {
 public:
  /// The sum stands at x, where it is `here`.
  Iterate(LossSum& sum, Directions& directions, Point x, LossValue here);

  [[nodiscard]] const Point& x() const { return x_; }
  [[nodiscard]] const LossValue& loss() const { return loss_; }
  [[nodiscard]] double penalty() const { return penalty_; }
  [[nodiscard]] double value() const { return loss_.value + penalty_; }
  [[nodiscard]] const Point& gradient() const { return gradient_; }

  /// An estimate of the value less its minimum, which is infinite until there is ground for one.
  double excess();

  /// Takes a Newton step.
  void step();
  /// Moves along a direction until the slope is `accuracy` times what it was. Returns the step.
  /// `trusted` says that it is likely to be 1.
  double follow(const Point& direction, double accuracy, bool trusted);

  /// Takes the sum's value anew, after it has changed or been recomputed at the same point.
  void adopt(LossValue here);

 private:
  LossSum* sum_;
  Directions* directions_;
  Point x_;
  LossValue loss_;
  double penalty_ = 0;
  Point gradient_;
  std::optional<double> excess_;
  /// What the next direction is multiplied by, after steps that turned out longer than 1.
  double stride_ = 1;
};

}  // namespace pyoptim::newton
