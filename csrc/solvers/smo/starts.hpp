// Feasible starting points.
#pragma once

#include <array>
#include <span>

#include "solvers/smo/solver.hpp"

namespace pyoptim::smo {

/// The sum of the positive values, and that of the negative ones' sizes.
using Masses = std::array<double, 2>;

Masses masses_of(std::span<const double> values);

/// Clips the start to its bounds and then gives it those masses, as far as there is room. Free
/// variables make up the difference first, so that those at a bound stay there.
void repair_start(Problem& problem, const Masses& masses);

/// The same for a start that must only sum to zero.
void balance_start(Problem& problem);

/// Makes a start with those masses from nothing, as far as there is room. They go to the rows with
/// the largest residuals under a rough solution on a random share.
void spread_start(Problem& problem, const Masses& masses, Solver& solver, const Session& session);

}  // namespace pyoptim::smo
