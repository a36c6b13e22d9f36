// Logistic regression and the linear SVMs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/linear_model.hpp"
#include "pyoptim/objective.hpp"

namespace pyoptim {

struct LinearData {
  DataView matrix;
  /// Values to predict, or each row's class from 0 up.
  std::span<const double> targets;
  /// Zero for regression. Two classes make one output, in which class 1 is positive. More make an
  /// output for each: all at once by the softmax under the logistic loss, and otherwise each
  /// against the rest.
  Index classes = 0;
  /// Empty for ones. Rows of weight zero cost no time.
  std::span<const double> weights = {};  // NOLINT(readability-redundant-member-init)
  /// Empty for ones. Against the rest, only the class's own rows are multiplied, as in LIBLINEAR.
  std::span<const double> class_weights = {};  // NOLINT(readability-redundant-member-init)
};

/// Minimises C sum_i weight_i loss(x_i . w + b, y_i) + sum_j f_j (r |w_j| + (1 - r) w_j^2 / 2),
/// where r is `l1_ratio` and f is `penalty_factors`.
struct LinearOptions {
  /// Logistic, hinge or squared_hinge for classes. Otherwise epsilon_insensitive or
  /// squared_epsilon_insensitive. Those with a kink need r = 0 and every f above 0.
  Loss loss = {LossType::logistic};
  /// Infinity drops the penalty, and 1 then stands for C. That needs the logistic loss.
  double C = 1;
  double l1_ratio = 0;
  /// Empty for ones. Zero leaves a column unpenalised.
  std::span<const double> penalty_factors = {};  // NOLINT(readability-redundant-member-init)
  /// Penalise w_j times the weighted standard deviation of column j, and not w_j.
  bool standardize = false;
  bool fit_intercept = true;
  /// The intercept is free, unless it is to be the penalised weight of a column of this value.
  std::optional<double> intercept_scaling = std::nullopt;
  /// The largest duality gap accepted, relative to the objective.
  double tolerance = 1e-4;
  /// For each problem, of Newton steps or rounds of coordinate steps. Zero sets no limit.
  Index max_iterations = 0;
  /// Orders the steps of dual coordinate descent.
  std::uint64_t seed = 0;
};

struct LinearFit {
  LinearModel model;
  /// One count for each problem that was solved apart.
  std::vector<Index> iterations;
  /// Only for a loss with a kink, the dual point of each output after another. With a for one
  /// output's, X'a is its weights at the optimum.
  std::vector<double> dual;
  Summary summary;
};

/// `start` may hold a model to begin from.
LinearFit fit_linear(const LinearData& data, const LinearOptions& options,
                     const Control& control = {}, const LinearModel& start = {});

/// A fit for each C in place of `options.C`, each starting from the one before.
std::vector<LinearFit> fit_linear_path(const LinearData& data, const LinearOptions& options,
                                       std::span<const double> Cs, const Control& control = {});

}  // namespace pyoptim
