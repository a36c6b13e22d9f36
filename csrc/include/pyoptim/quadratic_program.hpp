// Quadratic programs with a box and one equality, by sequential minimal optimisation.
#pragma once

#include <span>

#include "pyoptim/descent.hpp"
#include "pyoptim/smo.hpp"

namespace pyoptim {

/// coefficients . x = value. With no coefficients there is no equality.
struct Equality {
  std::span<const double> coefficients;
  double value = 0;
};

/// The objective must be a QuadraticObjective. The start is moved to meet the constraints, which
/// are refused if nothing can. The tolerance bounds the KKT violation: the steepest descent, for a
/// unit of the equality, that trading one variable against another gives, with the largest
/// coefficient taken as 1; and the steepest along a variable that is outside the equality.
Solution minimal_optimization(const Minimization& task, const Equality& equality,
                              const SmoOptions& options, bool record = false,
                              const Control& control = {});

}  // namespace pyoptim
