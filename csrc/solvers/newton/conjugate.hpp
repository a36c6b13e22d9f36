// Newton's equations solved by conjugate gradients, for Hessians too large to form.
#pragma once

#include "base/monitor.hpp"
#include "objective/loss_sum.hpp"

namespace pyoptim::newton {

/// Where a call runs.
struct Setting {
  const Team* team;
  const Monitor* monitor;
};

struct ConjugateStep {
  Point direction;
  Index products = 0;
};

/// That of the Hessian plus a ridge. A column has the mean of its outputs', so that a step never
/// moves them all together.
struct Diagonal {
  Diagonal() = default;
  Diagonal(LossSum& sum, std::span<const double> given_ridge);

  /// The given one, and 1 where a variable would have no curvature at all.
  Point ridge;
  Point inverse;
};

/// Approximately solves (H + ridge) d = -gradient, among the variables whose entry in the inverse
/// diagonal is not zero. It stops once k times the gain of product k is under `accuracy` times the
/// gain so far, which is Nash's rule, or when time is up.
ConjugateStep conjugate_gradients(LossSum& sum, const Diagonal& diagonal, const Point& gradient,
                                  double accuracy, Index most_products, const Setting& setting);

}  // namespace pyoptim::newton
