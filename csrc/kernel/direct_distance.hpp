// The exponent of an exponential kernel from differences, so that nothing cancels.
#pragma once

#include <cmath>

#include "base/portable.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

struct DirectExponent {
  simd::Measure measure;
  double value = 0;

  PYOPTIM_PORTABLE void add(double gap) {
    value -= measure == simd::Measure::product ? gap * gap / 2 : std::abs(gap);
  }

  template <class T>
  PYOPTIM_PORTABLE void add_dense(const T* x, const T* z, simd::Count width) {
    for (simd::Count k = 0; k < width; ++k) add(x[k] - z[k]);
  }

  /// Entries ascend by column.
  template <class Entry>
  PYOPTIM_PORTABLE void add_sparse(const Entry* x, const Entry* x_end, const Entry* z,
                                   const Entry* z_end) {
    while (x != x_end || z != z_end) {
      const bool in_x = x != x_end && (z == z_end || x->column <= z->column);
      const bool in_z = z != z_end && (x == x_end || z->column <= x->column);
      add((in_x ? (x++)->value : 0.0) - (in_z ? (z++)->value : 0.0));
    }
  }
};

}  // namespace pyoptim
