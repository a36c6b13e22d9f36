// Lawson and Hanson's active-set method for min |R w - c| over w >= 0.
#pragma once

#include "linalg/echelon.hpp"

namespace pyoptim::least_squares {

struct NonnegativeSolution {
  /// In the columns' original order.
  std::vector<double> weights;
  /// A factor whose independent columns are those with a weight above zero.
  Echelon support;
  bool optimal;
};

/// Column j is uncertain by `noise[j]`, and has been multiplied by `scales[j]`.
NonnegativeSolution solve_nonnegative(const Echelon& factor, std::span<const double> target,
                                      std::span<const double> noise, std::span<const double> scales,
                                      const Team& team);

}  // namespace pyoptim::least_squares
