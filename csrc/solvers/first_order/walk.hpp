// A recurrence that takes its steps as told, with no line search, and the drivers that tell it.
#pragma once

#include "solvers/first_order/steps.hpp"
#include "solvers/tracker.hpp"

namespace pyoptim {

class Walk {
 public:
  Walk() = default;
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  virtual ~Walk() = default;

  /// Starts afresh from x.
  virtual void restart(const Point& x) = 0;
  /// Makes at least one and at most `most` steps, from the rule's number t on, and says how many.
  /// It returns soon enough for an interrupt to be noticed.
  virtual Index advance(Index most, const StepRule& rule, Index t) = 0;

  virtual Point position() = 0;
  virtual Point mean() = 0;
  virtual void restart_mean() = 0;
  /// The mean of the loss's tangents since `restart_minorant`. None is kept for a smooth loss.
  virtual std::optional<Minorant> minorant() = 0;
  virtual void restart_minorant() = 0;

  /// How far a steady slope of 1 moves variable j, for each step of size 1.
  [[nodiscard]] virtual double pace(Index j) const = 0;
  /// The steps that read the data once.
  [[nodiscard]] virtual Index epoch() const = 0;
  /// At least so many steps from step t, and where it can, a number that ends with an epoch.
  [[nodiscard]] virtual Index whole_epochs(Index steps, Index /*t*/) const { return steps; }
  /// A plain step is stable while its size times this is below 2.
  virtual double curvature() = 0;
  /// What multiplies each variable's step.
  [[nodiscard]] virtual Point gains() const = 0;
};

/// Steps along the whole gradient, or subgradient if not `proximal`.
std::unique_ptr<Walk> full_walk(Problem& problem, const DescentOptions& options, bool proximal);
std::unique_ptr<Walk> stochastic_walk(LinearProblem& problem, const DescentOptions& options,
                                      const Sampling& sampling);

/// Follows the options' step rule or, if they have none, finds steps stage by stage.
Solution drive(Walk& walk, Problem& problem, const DescentOptions& options, Tracker& tracker);

/// For a smooth loss of rows, with no kinks. Moves x, and returns nothing if it leaves the last
/// steps to another method.
std::optional<Status> follow_conjugates(Problem& problem, const Point& gains, Tracker& tracker,
                                        Point& x);

/// Proximal gradient descent with a line search, acceleration and restarts.
Solution accelerate(Problem& problem, Tracker& tracker);

}  // namespace pyoptim
