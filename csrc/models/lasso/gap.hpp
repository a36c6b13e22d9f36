// The duality gap of r'r / 2 + sum_j term_j(x_j), from the residual's length and the slopes X'r.
#pragma once

#include <span>

#include "solvers/coordinate/term.hpp"

namespace pyoptim::lasso {

struct Variable {
  coordinate::Term term;
  double x;
  double slope;
  /// How far rounding may have moved the slope.
  double noise;
};

/// The lesser of the gaps at two dual points: the residual itself, and the residual scaled to be
/// feasible. Variables that are zero with a slope within their L1 penalty may be left out.
double duality_gap(std::span<const Variable> variables, double squares);

}  // namespace pyoptim::lasso
