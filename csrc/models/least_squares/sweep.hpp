// One pass over the data, for the residuals of trial solutions and their gradients.
#pragma once

#include "models/least_squares/design.hpp"

namespace pyoptim::least_squares {

/// Each column w of `weights` is a trial solution of A w = b.
struct Trials {
  explicit Trials(Table start, const Design* wanted = nullptr, Index first = 0)
      : weights(std::move(start)),
        targets(wanted),
        first_target(first),
        intercepts(weights.columns) {}

  Table weights;
  /// Its columns from `first_target` on are the b's. Without it they are zero.
  const Design* targets;
  Index first_target;
  /// In scaled units, without the shifts. Only an exact sweep reads them.
  std::vector<double> intercepts;
};

struct Sweep {
  /// A'(b - A w)
  Table descents;
  /// |b - A w|^2
  std::vector<double> squares;
  /// What each intercept lacks.
  std::vector<double> mean_residuals = std::vector<double>(squares.size());
};

/// Sparse rows are read with some of their scales and means left in. Entry (i, j) of the design is
/// root_i * factor_j * (what is read - offset_j).
struct Reading {
  explicit Reading(const Design& design);

  /// Powers of two.
  Point factors;
  Point offsets;
};

/// For weights that have been multiplied by the factors, and whose products with the offsets are
/// `levels`. Each trial has the sums of residual * root * (what is read), then the squared
/// residual, then the sum of residual * root.
Table sweep_as_read(const Design& design, const Trials& trials, std::span<const double> levels,
                    const Team& team);

Sweep sweep(const Design& design, const Trials& trials, const Team& team);

/// The same from the caller's own numbers, in twice the precision, at some ten times the cost.
Sweep exact_sweep(const Design& design, const Trials& trials, bool centred, const Team& team);

/// Sets the intercepts to mean(b) - mean(A) . w, in twice the precision.
void set_intercepts(const Design& design, Trials& trials);

}  // namespace pyoptim::least_squares
