// Exact steps on the free variables, for blocks where pair steps crawl.
#pragma once

#include "base/team.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

/// A rough cost of step_free_variables() before any variable meets a bound.
double free_step_cycles(Index free);

/// Takes Newton steps on the free variables, dropping each that meets a bound, until one step is
/// whole. Updates the block's values and residuals, and returns the rough cycles spent.
template <class T>
double step_free_variables(Block<T>& block, const Geometry& geometry, const Team& team);

}  // namespace pyoptim::smo
