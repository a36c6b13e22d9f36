// Newton's equations solved by conjugate gradients, for Hessians too large to form.
#pragma once

#include <functional>

#include "base/monitor.hpp"
#include "objective/loss_sum.hpp"

namespace pyoptim::newton {

struct ConjugateStep {
  Point direction;
  Index products = 0;
};

/// That of the Hessian plus a ridge.
struct Diagonal {
  Diagonal() = default;
  Diagonal(LossSum& sum, std::span<const double> given_ridge);

  /// The given one, and 1 where a variable would have no curvature at all.
  Point ridge;
  Point inverse;
};

/// Overwrites a vector with an approximate inverse of the Hessian times it.
using Preconditioner = std::function<void(Point&)>;

/// Approximately solves (H + ridge) d = -gradient. It stops once k times the gain of product k is
/// under `accuracy` times the gain so far, which is Nash's rule, or when time is up.
ConjugateStep conjugate_gradients(LossSum& sum, std::span<const double> ridge,
                                  const Point& gradient, const Preconditioner& precondition,
                                  double accuracy, Index most_products, const Monitor& monitor);

}  // namespace pyoptim::newton
