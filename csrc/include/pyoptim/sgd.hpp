// Linear models trained by stochastic gradient descent, as in scikit-learn.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/linear_model.hpp"
#include "pyoptim/moments.hpp"
#include "pyoptim/objective.hpp"

namespace pyoptim {

/// The length of step t = 1, 2, ...
enum class Schedule : std::uint8_t {
  automatic,        ///< centred, scaled for each column and capped for each row; see docs/sgd.md
  constant,         ///< eta0
  optimal,          ///< 1 / (alpha (t0 + t)), with Bottou's t0
  inverse_scaling,  ///< eta0 / t^power
  adaptive,         ///< eta0, divided by 5 whenever the stopping rule is met, down to 1e-6
  aggressive,       ///< passive-aggressive I, with eta0 as its C
  aggressive_2,     ///< passive-aggressive II
};

struct SgdSteps {
  Schedule schedule = Schedule::automatic;
  double eta0 = 0.01;
  double power = 0.5;
  /// Only for the optimal schedule.
  double alpha = 1e-4;
  Index batch_size = 1;
  /// The mean of the iterates is kept from this row on, counting from 1. Zero keeps none.
  Index average_from = 0;
  bool shuffle = true;
  std::uint64_t seed = 0;
};

struct SgdStopping {
  Index max_epochs = 1000;
  /// Stop once `patience` epochs running have not improved on the best one by this much.
  std::optional<double> tolerance = 1e-3;
  Index patience = 5;
  /// More rows will follow, so the automatic schedule does not wind down.
  bool streaming = false;
  /// If not streaming, later calls will step on so many rows, and it winds down at their end.
  double later_rows = 0;
};

/// Each problem minimises the mean over the training rows of weight * loss, plus the penalty.
struct SgdOptions {
  Loss loss = {LossType::half_squared};
  Penalty penalty;
  bool fit_intercept = true;
  SgdSteps steps;
  SgdStopping stopping;
};

struct SgdData {
  MatrixView matrix;
  /// Values to predict, or each row's class from 0 up.
  std::span<const double> targets;
  std::span<const double> weights;  ///< empty for ones
  /// One for each class, and none for regression. Two classes make one problem, in which class 1
  /// is positive. More make one for each class against the rest, whose weight is 1.
  std::span<const double> class_weights;
  /// Rows that are not trained on. If there are any, the stopping rule watches their accuracy or
  /// R^2, and not the objective.
  std::span<const Index> held_out;
};

/// All that is needed to go on training. Its size does not depend on the rows seen.
struct SgdState {
  /// For each problem, a weight for each column and then the intercept, if one is fitted.
  /// Empty to start afresh.
  std::vector<double> iterates;
  /// The means of the iterates in the same layout, and how many steps each problem's covers.
  std::vector<double> means;
  std::vector<Index> averaged;
  Index steps = 0;
  Index rows_seen = 0;
  /// Kept by the automatic schedule.
  Moments columns;
  Moments targets;
  Moments weights;
  /// On very wide rows, `columns` covers only these, in rising order. The others count as empty.
  std::vector<Index> listed;
};

struct SgdFit {
  SgdState state;
  /// The most that any problem took.
  Index epochs = 0;
  /// Its optimality is the model's largest KKT violation. In the history, each epoch has its
  /// running objective, and as optimality the improvement that the stopping rule saw.
  Summary summary;

  /// The means where they are kept, and otherwise the last iterates.
  [[nodiscard]] const std::vector<double>& model() const {
    return state.means.empty() ? state.iterates : state.means;
  }
};

/// Throws std::invalid_argument if a schedule diverges.
SgdFit fit_sgd(const SgdData& data, const SgdOptions& options, SgdState state = {},
               const Control& control = {});

}  // namespace pyoptim
