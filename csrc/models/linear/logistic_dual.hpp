// A start for wide logistic regression, from coordinate steps on its dual.
#pragma once

#include "models/linear/course.hpp"

namespace pyoptim::linear {

struct Start {
  /// Empty if none was made.
  Point x;
  /// An estimate of the value there less the minimum.
  double excess = infinity;
};

/// Where the columns far outnumber the rows, and the penalty is not faint, a few sweeps do the work
/// of many more Hessian products. Elsewhere it makes none.
Start start_by_dual_steps(const Problem& problem, const Point& x, const Course& course);

}  // namespace pyoptim::linear
