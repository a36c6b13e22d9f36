// Duality gaps, at the dual point that the slopes of the losses give.
//
// The gap is the rows' slack plus, for each variable, penalty(x) + conjugate(-g) + g x, where g is
// the gradient of the losses. A variable with no penalty needs g = 0. So the slopes are taken, to
// first order, where a Newton step in those variables ends, which adds that step's gain to the gap.
#pragma once

#include "models/linear/course.hpp"

namespace pyoptim::linear {

double ridge_penalty(const Problem& problem, const Point& x);

/// The penalised variables' part for an L2 penalty. It reads no row.
double ridge_gap(const Problem& problem, const Point& x, const Point& loss_gradient);

/// The whole gap of a smooth loss, as if the free variables were at their best.
double rough_gap(const Problem& problem, const Point& x, const Point& loss_gradient);

/// The whole gap of a smooth loss, with the Newton step taken in `stepped`, which must hold the
/// free variables and none with an L1 penalty. More of them give a smaller gap, at a higher cost.
double exact_gap(const Problem& problem, const Point& x, const Point& loss_gradient,
                 Indices stepped, const Course& course);

/// Whether the logistic loss has all but vanished, as unpenalised weights grew.
bool runs_away(const Problem& problem, const Standing& standing);

}  // namespace pyoptim::linear
