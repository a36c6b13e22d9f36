// How long a step is, and the iterate that takes it.
#pragma once

#include <cmath>
#include <variant>

#include "linalg/rows.hpp"
#include "solvers/first_order/mover.hpp"

namespace pyoptim {

double step_at(const StepRule& rule, Index iteration);
/// Steps t, t + 1, ... The rule is a copy, which the stores cannot alias.
void fill_steps(StepRule rule, Index t, std::span<double> sizes);

/// Refuses a rule whose steps are not finite, positive and non-increasing.
void check_step_rule(const StepRule& rule);
void check_update(const Update& update);

struct StepperOptions {
  Update update;
  /// Multiply the step of each variable. Empty for the textbook recurrence.
  Point gains;
  /// Whether the L1 term is met by its proximal map, or by its subgradient.
  bool proximal = true;
};

/// Holds an iterate and its running mean, and moves every coordinate on each step.
class Stepper {
 public:
  Stepper(Point start, const Regularizer& regularizer, StepperOptions options);

  /// Takes the gradient of the loss alone.
  void step(const Point& gradient, double size);

  [[nodiscard]] const Point& position() const { return x_; }
  /// The mean of the iterates since `restart_mean`.
  [[nodiscard]] Point mean() const;
  void restart_mean();
  /// How far a steady slope of 1 moves variable j, for each step of size 1.
  [[nodiscard]] double pace(Index j) const;

  /// For steps that are taken elsewhere. `count` gives the number of the first of them.
  Mover mover();
  Index count(Index steps);
  [[nodiscard]] const Update& update() const { return options_.update; }

 private:
  Regularizer regularizer_;
  bool textbook_;
  StepperOptions options_;
  Point x_;
  Point sum_;
  Index summed_ = 0;
  Index steps_ = 0;
  Point previous_;
  Point slopes_;
  Point squares_;
  Point denominators_;
};

}  // namespace pyoptim
