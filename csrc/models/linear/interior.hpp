// A primal-dual interior-point method for the hinge and the insensitive loss.
//
// Every step forms the Hessian of all rows, but about twenty steps suffice whatever C is. So it
// takes over where the method of multipliers meets one kink after another.
#pragma once

#include "models/linear/course.hpp"

namespace pyoptim::linear {

/// For local rows, from near x, where the objective is `value`. It ends as `stalled` if rounding
/// stops it short of the goal. Its `dual` holds the members' multipliers.
/// The sum is left at no point in particular.
Outcome solve_interior(const Problem& problem, Point x, double value, Course& course);

}  // namespace pyoptim::linear
