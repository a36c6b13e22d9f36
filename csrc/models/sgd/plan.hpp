// What a schedule means for the stochastic loop, on one set of rows.
#pragma once

#include "pyoptim/sgd.hpp"
#include "solvers/first_order/stochastic_loop.hpp"

namespace pyoptim {

/// Shared by all the problems of a fit.
struct StepPlan {
  StepRule steps;
  RowRule row_rule = RowRule::plain;
  Point norms;
  /// The rest is for the automatic schedule.
  std::optional<Frame> frame;
  Index penalty_period = 1;
};

/// The automatic schedule first counts these rows into the state's moments.
StepPlan plan_steps(const Rows& rows, const SgdData& data, const SgdOptions& options,
                    SgdState& state, const Team& team);

}  // namespace pyoptim
