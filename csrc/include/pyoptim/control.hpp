// What every solver shares: how a call is steered, and how it ended.
// An invalid call throws std::invalid_argument; a valid one that falls short returns a Status.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// The state of one problem after a round of its solver.
struct Progress {
  Index problem = 0;  ///< which of the call's problems, such as a pair of classes
  Index iterations = 0;
  double objective = 0;
  double optimality = 0;
};

/// The functions here are only ever called on the thread that made the call.
struct Control {
  /// Zero or less counts down from the cores available: 0 is all, -1 all but one.
  int threads = 0;
  double max_seconds = std::numeric_limits<double>::infinity();
  /// Sees every round, and returns true to stop. Problems then run one after another.
  std::function<bool(const Progress&)> callback;
  /// Sees the latest round a few times a second, and leaves problems to run side by side.
  std::function<void(const Progress&)> display;
  /// Called about every 20 ms. It abandons the call by throwing.
  std::function<void()> interrupt;
};

enum class Status : std::uint8_t {
  converged,
  iteration_limit,
  time_limit,
  stopped_by_callback,
  rounding_floor,
  stalled,
  unbounded,
  budget_spent,    ///< made the fixed number of steps that was asked for
  no_improvement,  ///< met scikit-learn's stopping rule for SGD
  diverged,
};

struct Summary {
  Status status = Status::converged;
  std::string message;
  double objective = 0;
  /// The solver's measure of distance from the optimum, in float64.
  double optimality = 0;
  Index iterations = 0;
  /// Evenly thinned on long runs.
  std::vector<Progress> history;
};

}  // namespace pyoptim
