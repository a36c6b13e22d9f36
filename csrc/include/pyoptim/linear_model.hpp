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
void linear_scores(const MatrixView& matrix, std::span<const double> weights,
                   std::span<const double> intercepts, std::span<double> out,
                   const Control& control = {});

}  // namespace pyoptim
