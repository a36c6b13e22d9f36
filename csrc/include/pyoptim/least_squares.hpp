// Ordinary least squares: minimises sum_i weight_i (x_i . w + b - y_i)^2 for each target.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/linear_model.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

struct LeastSquaresOptions {
  bool fit_intercept = true;
  /// Keeps every coefficient from 0 up. The intercept stays free.
  bool positive = false;
  /// A column that the others reproduce to this fraction of its spread counts as dependent. Sparse
  /// problems that are solved iteratively stop at this relative gradient. Zero is the precision of
  /// the data.
  double tol = 0;
};

struct LeastSquaresFit {
  /// Those of one target after another. Of all minimisers, the shortest, unless `positive`.
  std::vector<double> coefficients;
  std::vector<double> intercepts;
  /// Of the centred matrix. An iterative solve does not find it.
  std::optional<Index> rank;
  /// `rank` rows, by columns, with the singular values of the centred and weighted matrix.
  std::vector<double> factor;
  /// The objective is the weighted mean squared error, summed over targets. The optimality is the
  /// relative size of the last correction, or an estimate of it where none was needed, or the size
  /// of the gradient after an iterative solve.
  Summary summary;
};

/// `targets` has a column for each target. `weights` is empty or has one for each row.
/// Of `control`, it uses the threads and the interrupt. The result is the same for any threads.
LeastSquaresFit fit_least_squares(const MatrixView& matrix, const DenseView<double>& targets,
                                  std::span<const double> weights,
                                  const LeastSquaresOptions& options, const Control& control = {});

}  // namespace pyoptim
