// Proximal Newton steps on a sum of losses plus a term for each variable.
#pragma once

#include "linalg/columns.hpp"
#include "solvers/coordinate/term.hpp"
#include "solvers/newton/directions.hpp"

namespace pyoptim::linear {

using coordinate::Term;

/// The most variables in one Hessian. Beyond that, steps take the worst violators in turn.
inline constexpr Index largest_hessian = 3000;

struct WorkingSet {
  /// In rising order.
  std::vector<Index> variables;
  /// How many of them are held by a kink that they should leave, and how many such were left out.
  Index entering = 0;
  Index waiting = 0;
};

/// The variables that are free of their kinks, and about as many of the worst violators.
WorkingSet choose_variables(std::span<const Term> terms, const Point& x, const Point& gradient,
                            const Workload& work);

/// How Hessians are formed. It outlasts a working set, and grows more careful as steps go by.
struct ProximalHabits {
  double rows_per_variable = 8;
  bool single_precision = true;
  /// Stands in for the curvature of a variable that has none. It adapts like a trust region.
  double flat_curvature = 1;
  bool columns_are_slow = false;
  Index steps_by_columns = 0;
};

class ProximalIterate {
 public:
  /// The sum stands at x, where it is `here`.
  ProximalIterate(LossSum& sum, std::span<const Term> terms, Point x, LossValue here,
                  ProximalHabits& habits, const newton::Setting& setting);

  [[nodiscard]] const Point& x() const { return x_; }
  [[nodiscard]] const LossValue& loss() const { return loss_; }
  [[nodiscard]] double penalty() const { return penalty_; }
  [[nodiscard]] double value() const { return loss_.value + penalty_; }

  /// Minimises a quadratic model of the losses over those variables, and searches towards that.
  void step(Indices variables);
  /// The sum has been moved to x by other means.
  void adopt(Point x, LossValue here);

 private:
  [[nodiscard]] double penalty_at(const Point& x) const;
  [[nodiscard]] bool has_free_intercept() const;
  [[nodiscard]] bool prefers_columns(Index size) const;
  /// Their terms, each with a tolerance of `accuracy` times the worst violation, in the units that
  /// its curvature gives it.
  [[nodiscard]] std::vector<Term> terms_of(Indices variables, const Point& curvatures,
                                           double accuracy) const;
  Point target_by_hessian(Indices variables);
  Point target_by_columns(Indices variables);
  /// Moves one output's entries of `target`, and returns how many sweeps that took.
  Index move_output(Indices variables, Index output, Point& target, const Team& team) const;
  /// Returns the step that it took.
  double search(Point target);

  LossSum* sum_;
  std::span<const Term> terms_;
  ProximalHabits* habits_;
  newton::Setting setting_;
  Point x_;
  LossValue loss_;
  double penalty_ = 0;
  /// Whether damping, more than curvature, shaped the last target.
  bool damped_ = false;
  std::unique_ptr<Columns> columns_;
};

}  // namespace pyoptim::linear
