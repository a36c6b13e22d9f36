// The one loop of stochastic descent, for the solvers and the estimators.
#pragma once

#include "objective/examples.hpp"
#include "solvers/first_order/iterates.hpp"

namespace pyoptim {

/// The sums, over a row's visits, of the tangents to its weighted loss: constant + slope *
/// prediction.
struct Tangents {
  double visits = 0;
  double constant = 0;
  double slope = 0;
};

struct StochasticLoop {
  Examples examples;
  std::unique_ptr<Iterate> iterate;
  Index batch_size = 1;
  RowRule rule = RowRule::plain;
  std::span<const double> norms;  ///< of each row, unless the rule is plain
  /// If not empty, gathers each row's tangents.
  std::vector<Tangents> tangents;
  /// If set, the weighted loss of each row, as found before its step, is added to it.
  std::optional<double> running_loss = std::nullopt;

  /// Steps on the rows `draws[begin .. end)`, a batch at a time, the first with the rule's step
  /// number `t`. The last batch may be short. Later draws are only prefetched.
  void run(Indices draws, Index begin, Index end, const StepRule& steps, Index t);
};

}  // namespace pyoptim
