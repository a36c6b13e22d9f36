// Each kernel as a recipe for the tiles, with its rounding error.
#pragma once

#include "pyoptim/kernel.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

/// The typical rounding error of K(x, z) is unit_roundoff * x.as_row * z.as_column.
struct Sensitivity {
  double as_row;
  double as_column;
};

/// A row after centring and scaling.
struct RowSize {
  double squared_norm;
  double own_term;  ///< h in simd::Curve::exponential
  Index terms;      ///< how many are summed in a measure
};

struct KernelFunction {
  /// Refuses bad parameters. `balanced` says that the coefficients sum to zero.
  KernelFunction(const Kernel& kernel, bool balanced);

  [[nodiscard]] double own_term(double squared_norm, double sparse_one_norm) const {
    if (shape.curve != simd::Curve::exponential) return 0;
    return shape.measure == simd::Measure::product ? squared_norm / 2 : sparse_one_norm;
  }
  [[nodiscard]] Sensitivity sensitivity(const RowSize& row) const;

  /// Whether values on that row stay well inside the range of T, and are more than noise.
  template <class T>
  [[nodiscard]] bool can_hold(const RowSize& row) const;

  simd::KernelShape shape;
  /// Rows are multiplied by this once, which takes gamma out of the tiles.
  double scale = 1;
  /// Whether rows may be shifted. That leaves a distance as it is, and under a balanced linear
  /// kernel moves only the intercept.
  bool centred = false;
};

/// Squares of larger values would overflow on the way to a solution.
inline constexpr double largest_kernel_value = 1e100;

/// Float32 is for data with a Sensitivity::as_column of at least this, far from its underflow.
inline constexpr double least_float32_size = 1e-6;

/// Past this sum of own terms, float64 distances are summed directly, not taken from the norms.
inline constexpr double direct_distance_limit = 1e5;

}  // namespace pyoptim
