// A smooth sum of losses, as second-order methods see it.
//
// This is the seam between a solver and its rows. Every reply adds up over sets of rows, so a sum
// that is spread over machines sends each call to all of them and adds their replies.
#pragma once

#include "linalg/table.hpp"
#include "linalg/vectors.hpp"

namespace pyoptim {

/// Variable `j * outputs + k` is column j's weight in output k. The intercepts come last.
struct ModelShape {
  Index columns = 0;
  Index outputs = 1;
  bool intercept = false;

  [[nodiscard]] Index slots() const { return columns + (intercept ? 1 : 0); }
  [[nodiscard]] Index size() const { return slots() * outputs; }
};

/// What a solver plans by.
struct Workload {
  double rows = 0;
  double entries = 0;
  /// Of stored entries that share a row. Zero for dense rows.
  double pairs = 0;

  /// Rough costs: of one product with all rows, and of one row's share in a Hessian of `size`
  /// variables, when that is made by dense blocks and by pairs of stored entries.
  [[nodiscard]] double pass_cycles(Index outputs) const {
    return entries * (pairs > 0 ? 2 : 0.5) * (outputs > 1 ? 1 + (outputs / 6.0) : 1);
  }
  [[nodiscard]] double block_cycles(double size, bool single) const {
    return (size * size / (single ? 50 : 25)) + (size * (pairs > 0 ? 5 : 3)) + 20;
  }
  [[nodiscard]] double pair_cycles(double size, double columns) const {
    if (pairs == 0) return infinity;
    const double share = size / columns;
    return (((2 * entries) + (pairs * share * share * (size > 400 ? 4 : 2))) / rows) + 40;
  }
};

struct LossValue {
  double value = 0;
  Point gradient;
  /// How many rows add to the Hessian.
  double curved_rows = 0;
};

/// The derivatives along a line.
struct LinePoint {
  double slope = 0;
  double curvature = 0;
};

struct HessianEffort {
  /// The fraction of the curved rows to sample, by their curvature.
  double share = 1;
  bool single_precision = false;
};

struct Audit {
  /// With no kink rounded off.
  double loss = 0;
  /// The rows' part of the duality gap: the sum of loss(p) + conjugate(-a) + a p.
  double slack = 0;
};

class RowLosses;

/// It stands at one point, to which the Hessians and the audit refer.
class LossSum {
 public:
  LossSum() = default;
  LossSum(const LossSum&) = delete;
  LossSum& operator=(const LossSum&) = delete;
  virtual ~LossSum() = default;

  [[nodiscard]] virtual ModelShape shape() const = 0;
  [[nodiscard]] virtual Workload workload() const = 0;

  virtual LossValue move_to(const Point& x) = 0;

  /// Sets a line from the current point, on which it must then settle. `leap` also settles at step
  /// 1 in the same read of the rows.
  virtual void aim(const Point& direction) = 0;
  virtual LossValue leap(const Point& direction) = 0;
  /// Steps are measured from the start of the line, wherever on it the current point is.
  virtual LinePoint look(double step) = 0;
  virtual LossValue settle(double step) = 0;

  virtual Point hessian_times(const Point& direction) = 0;
  virtual Point hessian_diagonal() = 0;
  /// Among `variables`, which are in rising order.
  virtual Table hessian(Indices variables, const HessianEffort& effort) = 0;

  /// The rows themselves if they are all here, which allows shortcuts.
  virtual RowLosses* local() { return nullptr; }
};

/// A sum over rows of data, which has a dual.
class RowSum : public LossSum {
 public:
  /// At the dual point a that is `share` times the negated slopes.
  virtual Audit audit(double share) = 0;
  /// For a loss with kinks: rounds them off over `band`, about the slopes at the current point.
  virtual LossValue round_off(double band) = 0;
  /// The negated slopes, with an entry for every row. The replies are joined, not added.
  virtual Point dual() = 0;
};

}  // namespace pyoptim
