// How long a step is, and how a gradient becomes a move.
#pragma once

#include <cmath>
#include <variant>

#include "linalg/rows.hpp"
#include "objective/penalty.hpp"
#include "pyoptim/descent.hpp"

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

 private:
  /// A policy's move for one variable, and the step that the proximal map is to match.
  struct Move {
    double change;
    double reach;
  };
  template <class Policy>
  void move_all(const Point& gradient, const Policy& policy);
  void step(const PlainUpdate&, const Point& gradient, double size);
  void step(const MomentumUpdate& momentum, const Point& gradient, double size);
  void step(const AdamUpdate& adam, const Point& gradient, double size);

  Regularizer regularizer_;
  bool textbook_;
  StepperOptions options_;
  Point x_;
  Point sum_;
  Index summed_ = 0;
  Index steps_ = 0;
  Point previous_;  // momentum's last iterate
  Point slopes_;    // Adam's running means
  Point squares_;
  Point denominators_;
};

}  // namespace pyoptim
