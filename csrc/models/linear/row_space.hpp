// Data with far more columns than rows.
//
// Under an L2 penalty the weights are a combination of the rows. With XX' = LL', the same losses on
// the square matrix L have the same optimum, and a pass over L is far shorter. Where XX' has
// lost too many digits, L comes from a QR factorisation of X'.
#pragma once

#include "models/linear/course.hpp"

namespace pyoptim::linear {

/// For a smooth loss, the optimum to about single precision, or nothing if this does not suit the
/// problem. It takes the intercepts to start from out of x.
Point start_in_row_space(const Problem& problem, const Point& x, const Course& course);

/// For a loss with one output whose value can all but vanish, which takes double precision. The end
/// is judged on X itself. Nothing if this does not suit the problem.
std::optional<Outcome> solve_in_row_space(const Problem& problem, const Point& x, Course& course);

}  // namespace pyoptim::linear
