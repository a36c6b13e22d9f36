// What a schedule means for the stochastic loop, on one set of rows.
#pragma once

#include "models/sgd/gains.hpp"
#include "objective/problem.hpp"
#include "pyoptim/sgd.hpp"
#include "solvers/first_order/stochastic_loop.hpp"

namespace pyoptim {

/// Shared by all the problems of a fit.
struct StepPlan {
  StepRule steps;
  RowRule row_rule = RowRule::plain;
  Point norms;
  /// Only for the automatic schedule.
  std::optional<Framing> framing;
  /// Whether each epoch is run in two halves, side by side, whose results are averaged.
  bool halved = false;
  GainRule gain_rule;
  /// Whether the rows are so wide and empty, and so few columns outweigh the penalty, that a stream
  /// should forget the others.
  bool forgetful = false;
  /// What absent columns add to each problem. Empty if none were set aside.
  std::vector<Assessment> aside = {};  // NOLINT(readability-redundant-member-init): may be left out
};

inline void require_finite_start(bool finite) {
  require(finite, "The weights to start from contain NaN or infinity, or their penalty overflows.");
}

class AbsentColumns;

/// The automatic schedule first counts these rows into the state's moments. `absent` may be null.
StepPlan plan_steps(const Rows& rows, const SgdData& data, const SgdOptions& options,
                    SgdState& state, AbsentColumns* absent, const Team& team);

}  // namespace pyoptim
