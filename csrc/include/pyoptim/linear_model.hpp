// What every linear estimator is once it has been fitted.
#pragma once

#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Output k of a row x is x . (the weights of k) + intercepts[k].
struct LinearModel {
  /// Those of one output after another.
  std::vector<double> weights;
  std::vector<double> intercepts;
};

/// out[i * outputs + k] = row i . weights[k] + intercepts[k], where `weights` has a row for each.
/// These three refuse NaN and infinity, never copy the matrix, and allocate nothing for one row
/// (up to 2,048 outputs). Of `control`, they use the threads and the interrupt.
void linear_scores(const MatrixView& matrix, std::span<const double> weights,
                   std::span<const double> intercepts, std::span<double> out,
                   const Control& control = {});

/// out[i * classes + k] = the softmax of row i's scores. A single output stands for two classes,
/// and is the log-odds of class 1.
void linear_probabilities(const MatrixView& matrix, std::span<const double> weights,
                          std::span<const double> intercepts, std::span<double> out,
                          const Control& control = {});

/// out[i] = the first class with the highest score. A single output picks class 1 if above zero.
void linear_classes(const MatrixView& matrix, std::span<const double> weights,
                    std::span<const double> intercepts, std::span<Index> out,
                    const Control& control = {});

}  // namespace pyoptim
