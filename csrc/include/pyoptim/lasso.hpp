// The Lasso and the elastic net: single fits, paths and cross-validation.
#pragma once

#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/linear_model.hpp"

namespace pyoptim {

// NOLINTBEGIN(readability-redundant-member-init): they let a caller leave members out
struct LassoData {
  DataView matrix;
  /// Those of one target after another. Paths and searches take only one.
  std::span<const double> targets;
  /// Empty for ones.
  std::span<const double> weights = {};
};

/// Minimises the weighted mean of (y - x . w - b)^2 / 2, plus
/// alpha sum_j f_j (r |w_j| + (1 - r) w_j^2 / 2), where r is `l1_ratio` and f `penalty_factors`.
struct LassoOptions {
  double alpha = 1;
  double l1_ratio = 1;
  /// Empty for ones. Zero leaves a column unpenalised.
  std::span<const double> penalty_factors = {};
  /// Bounds on the weights. Both are empty, or both have one for each column.
  std::span<const double> lower = {};
  std::span<const double> upper = {};
  /// Raises the lower bounds to 0.
  bool positive = false;
  /// Penalise w_j times the weighted standard deviation of column j, and not w_j.
  bool standardize = false;
  bool fit_intercept = true;
  /// The largest duality gap accepted, relative to the weighted mean of y^2, or with an intercept
  /// to the variance of y. Zero runs until rounding or `max_iterations` ends the fit.
  double tolerance = 1e-4;
  /// For each problem, of rounds that solve on a working set and then check every column.
  Index max_iterations = 1000;
};

/// The alphas given, or else `count` of them, evenly spaced on a log scale from the least that
/// leaves every penalised weight at zero down to `ratio` times that.
struct AlphaGrid {
  std::span<const double> alphas = {};
  Index count = 100;
  double ratio = 1e-3;
};

struct LassoSplit {
  std::span<const Index> train;
  std::span<const Index> test;
};

struct LassoPlan {
  AlphaGrid grid = {};
  /// Empty for the options' own.
  std::span<const double> l1_ratios = {};
  /// If there are none, each of `folds` runs of consecutive rows is held out in turn.
  std::span<const LassoSplit> splits = {};
  Index folds = 5;
  /// Choose the largest alpha whose error is within one standard error of the least.
  bool one_standard_error = false;
};
// NOLINTEND(readability-redundant-member-init)

/// How each of a call's problems ended.
struct LassoReport {
  std::vector<double> gaps;
  std::vector<Index> iterations;
  Summary summary;
};

struct LassoFit {
  LinearModel model;
  LassoReport report;
};

/// The weights of alpha k that are not zero lie from `offsets[k]` to `offsets[k + 1]`.
struct LassoPath {
  std::vector<double> alphas;  ///< falling
  std::vector<Index> offsets = {0};
  std::vector<Index> columns;
  std::vector<double> weights;
  std::vector<double> intercepts;
  LassoReport report;
};

struct LassoSearch {
  /// Falling, for one l1_ratio after another.
  std::vector<double> alphas;
  /// The weighted mean squared error on each split's test rows, for one of `alphas` after another.
  std::vector<double> errors;
  /// Of all the fits before the last.
  Summary summary;
  double alpha = 0;
  double l1_ratio = 0;
  /// Of all rows, under the chosen l1_ratio.
  LassoPath path;
  /// The choice, fitted on all rows.
  LassoFit fit;
};

/// `start` may hold weights to begin from, those of one target after another.
LassoFit fit_lasso(const LassoData& data, const LassoOptions& options, const Control& control = {},
                   std::span<const double> start = {});

/// A fit for each alpha in place of `options.alpha`, each starting from the one before.
LassoPath fit_lasso_path(const LassoData& data, const LassoOptions& options, const AlphaGrid& grid,
                         const Control& control = {}, std::span<const double> start = {});

/// Chooses alpha and l1_ratio by cross-validation. The refit is sure of 30% of the time allowed.
LassoSearch search_lasso(const LassoData& data, const LassoOptions& options, const LassoPlan& plan,
                         const Control& control = {});

}  // namespace pyoptim
