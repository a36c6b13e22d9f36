#include "base/errors.hpp"
#include "linalg/present_columns.hpp"
#include "models/least_squares/one_pass.hpp"

namespace pyoptim {
namespace least_squares {
namespace {

/// Beyond it, a dense factor of sparse data costs far more than iterating does.
constexpr Index most_sparse_columns = 2048;
/// The Gram matrix of the rows costs as much for a zero as for any other entry.
constexpr Index most_sparse_cells = 250'000;

Solution solve(const Problem& problem, const Team& team) {
  const Design& design = problem.design;
  const bool wide = design.rows() <= design.columns();
  if (problem.options.positive) {
    require(!design.sparse() || !wide,
            "positive=True needs dense data, or sparse data with more rows than columns.");
    return solve_by_columns(problem, team);
  }
  if (wide && (!design.sparse() || design.rows() * design.columns() <= most_sparse_cells)) {
    if (auto solution = solve_by_rows(problem, team)) return std::move(*solution);
  }
  const bool too_large = design.sparse() && (wide || design.columns() > most_sparse_columns);
  return too_large ? solve_iteratively(problem, team) : solve_by_columns(problem, team);
}

Problem pose(const MatrixView& matrix, const DenseView<double>& targets, const WeightedRows& rows,
             const LeastSquaresOptions& options, const Team& team) {
  if (auto posed = pose_in_one_pass(matrix, targets, rows, options, team)) return std::move(*posed);
  return {{matrix, rows, options.fit_intercept, team},
          {targets, rows, options.fit_intercept, team},
          options};
}

LeastSquaresFit fit_present_columns(const MatrixView& matrix, const DenseView<double>& targets,
                                    const WeightedRows& rows, const LeastSquaresOptions& options,
                                    const Team& team) {
  const Rows all(matrix, team);
  const PresentColumns present(all, team);
  const Problem problem = pose(present.rows().view(), targets, rows, options, team);
  LeastSquaresFit fit =
      in_callers_units(problem, solve_iteratively(problem, team), present.columns());
  fit.coefficients = present.widened(fit.coefficients);
  return fit;
}

}  // namespace

void require_finite_targets(const DenseView<double>& targets) {
  for (Index i = 0; i < targets.rows; ++i) {
    for (Index t = 0; t < targets.columns; ++t) {
      require_finite_target(targets.data[(i * targets.row_stride) + (t * targets.column_stride)],
                            i);
    }
  }
}

LeastSquaresFit in_callers_units(const Problem& problem, Solution solution, Indices names) {
  const Design& design = problem.design;
  LeastSquaresFit fit;
  fit.summary = {
      solution.status,
      solution.message,
      0,
      solution.accuracy.optimality,
      solution.accuracy.passes,
      {},
  };
  for (Index t = 0; t < problem.targets.columns(); ++t) {
    const double scale = problem.targets.scales[t];
    for (Index j = 0; j < design.columns(); ++j) {
      const double weight = std::ldexp(solution.trials.weights(j, t),
                                       std::ilogb(design.scales[j]) - std::ilogb(scale));
      require(std::isfinite(weight), "The coefficient of column ", name_of(names, j),
              " overflows. Bring X and y to more moderate scales.");
      fit.coefficients.push_back(weight);
    }
    fit.intercepts.push_back(solution.trials.intercepts[t] / scale);
    require(std::isfinite(fit.intercepts[t]),
            "The intercept overflows. Centre X, or scale y down.");
    fit.summary.objective += solution.accuracy.squares[t] / scale / scale;
  }
  if (solution.factor) {
    const WeightedRows& rows = design.weighted_rows();
    const double root = std::sqrt(rows.total()) * std::sqrt(rows.unit());
    fit.rank = solution.factor->rows;
    fit.factor = std::move(solution.factor->values);
    for (double& value : fit.factor) value *= root;
  }
  return fit;
}

}  // namespace least_squares

LeastSquaresFit fit_least_squares(const MatrixView& matrix, const DenseView<double>& targets,
                                  std::span<const double> weights,
                                  const LeastSquaresOptions& options, const Control& control) {
  require(row_count(matrix) > 0 && column_count(matrix) > 0 && targets.columns > 0,
          "Least squares needs at least one row, one column and one target.");
  require(targets.rows == row_count(matrix), "There are ", targets.rows, " targets for ",
          row_count(matrix), " rows.");
  require(options.tol >= 0 && options.tol < 1, "tol must be from 0 up and below 1; got ",
          options.tol, ".");
  least_squares::require_finite_targets(targets);
  const Team team(control);
  const least_squares::WeightedRows rows(targets.rows, weights);
  if (is_thinly_filled(matrix) && !options.positive &&
      targets.rows * column_count(matrix) > least_squares::most_sparse_cells) {
    return least_squares::fit_present_columns(matrix, targets, rows, options, team);
  }
  const auto problem = least_squares::pose(matrix, targets, rows, options, team);
  return least_squares::in_callers_units(problem, least_squares::solve(problem, team));
}

}  // namespace pyoptim
