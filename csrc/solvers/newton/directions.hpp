// Newton directions, found in whichever way has cost least so far.
//
// Where a Hessian costs few passes over the rows, a sample of it is factored and then kept up to
// date by L-BFGS. It is formed again once slow steps have cost as much as that would. Otherwise
// conjugate gradients run, until they have cost as much as a factor.
#pragma once

#include <deque>

#include "solvers/newton/conjugate.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::newton {

class Directions {
 public:
  /// The most variables in all factors together is the root of this.
  static constexpr double most_entries = 4096.0 * 4096;

  /// `restless` says that the Hessian changes too much in one step to be kept for another.
  Directions(std::span<const double> ridge, const Setting& setting, bool restless = false)
      : ridge_(ridge), setting_(setting), restless_(restless) {}

  [[nodiscard]] std::span<const double> ridge() const { return ridge_; }

  /// What a factor of this sum's Hessian would cost, in passes over the rows.
  static double factor_cost(const LossSum& sum, double curved_rows);

  /// How far the objective is thought to be above its minimum. It reads no row.
  double excess(const Point& gradient);
  /// `gradient` is the one that `excess` was last asked about.
  Point next(LossSum& sum, const Point& gradient, double curved_rows);

  /// Takes note of a step and of how it changed the gradient. `length` is in directions.
  void learn(Point step, Point change, double length);
  /// The function has changed, so what is known of its curvature is void.
  void forget();
  /// From now on, Hessians take every row and are in float64.
  void insist();

 private:
  struct Pair {
    Point step;
    Point change;
    double product;
  };
  struct Plan {
    Index blocks;
    HessianEffort effort;
    double passes;
  };

  [[nodiscard]] Plan plan(const LossSum& sum, Index blocks, double curved_rows) const;
  void refresh(LossSum& sum, const Plan& plan);
  void precondition(Point& vector) const;
  [[nodiscard]] Point quasi_newton(const Point& gradient) const;
  [[nodiscard]] double diagonal_excess(const Point& gradient) const;
  Point conjugate(LossSum& sum, const Point& gradient);

  std::span<const double> ridge_;
  Setting setting_;
  bool restless_;
  Index outputs_ = 1;

  std::vector<BlockFactor> factors_;
  std::deque<Pair> pairs_;
  Diagonal diagonal_;
  Point proposal_;

  double excess_ = infinity;
  double previous_excess_ = infinity;
  /// The last excess that conjugate gradients found, over what the diagonal alone had suggested.
  double underestimate_ = infinity;
  double first_excess_ = 0;
  double passes_ = 0;
  double passes_at_refresh_ = 0;
  /// Multiplies the rows in a sample.
  double care_ = 1;
  /// Slow steps must have cost this share of a factor before it is made again.
  static constexpr double least_patience = 0.6;
  double patience_ = least_patience;
  bool single_precision_ = true;
};

}  // namespace pyoptim::newton
