// What the descent methods minimise. Nothing here owns its data.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Functions of a prediction p and a target y. From `logistic` on, y is -1 or +1.
enum class LossType : std::uint8_t {
  squared,                      ///< (p - y)^2
  half_squared,                 ///< (p - y)^2 / 2
  huber,                        ///< (p - y)^2 / 2 within `width` of y, and straight beyond
  epsilon_insensitive,          ///< max(0, |p - y| - width)
  squared_epsilon_insensitive,  ///< max(0, |p - y| - width)^2
  logistic,                     ///< log(1 + exp(-y p))
  hinge,                        ///< max(0, 1 - y p)
  perceptron,                   ///< max(0, -y p)
  squared_hinge,                ///< max(0, 1 - y p)^2
  modified_huber,               ///< the squared hinge down to y p = -1, and -4 y p below
};

struct Loss {
  LossType type = LossType::squared;
  double width = 1;
};

/// l1 |w|_1 + l2 |w|^2
struct Penalty {
  double l1 = 0;
  double l2 = 0;
};

/// The weighted mean over the rows x of loss(x.w, y), plus the penalty.
struct LinearObjective {
  MatrixView data;
  std::span<const double> targets;
  std::span<const double> weights;  ///< empty for equal weights
  Loss loss;
  Penalty penalty;
};

/// x'Qx / 2 + c'x, where Q is symmetric and positive semi-definite.
struct QuadraticObjective {
  MatrixView quadratic;
  std::span<const double> linear;
};

/// Any function, convex or not. It is only called on the calling thread, and may throw.
struct FunctionObjective {
  std::function<double(std::span<const double> x)> value;
  /// Writes the gradient, or a subgradient. It may be empty for coordinate descent.
  std::function<void(std::span<const double> x, std::span<double> out)> gradient;
};

using Objective = std::variant<LinearObjective, QuadraticObjective, FunctionObjective>;

/// lower <= x <= upper. Both are empty, or both have an entry, maybe infinite, for each variable.
struct Bounds {
  std::span<const double> lower;
  std::span<const double> upper;
};

}  // namespace pyoptim
