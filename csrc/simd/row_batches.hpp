// A batch of rows against the weights of a linear model.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <int Rows, class T>
XSIMD_INLINE void dot_strip(const T* const* rows, const T* const* later, const double* weights,
                            const Vector<double>& last_weights, Count length, double* out) {
  constexpr Count step = lanes<double>;
  Vector<double> sums[Rows];
  unrolled<Rows>([&](auto r) {
    sums[r] = load_widened(rows[r] + length - step) * last_weights;
    __builtin_prefetch(later[r] + length - 1);
  });
  for (Count k = 0; k + step < length; k += step) {
    const Vector<double> weight = load(weights + k);
    unrolled<Rows>([&](auto r) {
      sums[r] = xsimd::fma(load_widened(rows[r] + k), weight, sums[r]);
      __builtin_prefetch(later[r] + k);
    });
  }
  unrolled<Rows>([&](auto r) { out[r] = xsimd::reduce_add(sums[r]); });
}

template <class T>
void dot_rows(const T* const* rows, Count count, const double* weights, Count length, double* out) {
  constexpr Count step = lanes<double>;
  if (length < step) {
    for (Count r = 0; r < count; ++r) {
      out[r] = 0;
      for (Count k = 0; k < length; ++k) out[r] += rows[r][k] * weights[k];
    }
    return;
  }
  const Vector<double> last = last_vector(weights, length);
  const Count ahead = length < 128 ? rows_ahead : 4;
  Count r = 0;
  for (; r + 4 <= count; r += 4) {
    dot_strip<4>(rows + r, rows + r + ahead, weights, last, length, out + r);
  }
  for (; r < count; ++r) {
    dot_strip<1>(rows + r, rows + r + ahead, weights, last, length, out + r);
  }
}

/// For `Rows` values of i from `first`: out[i] += the sum over k of scalar(i, k) * vectors[k].
/// Rows of `out` may overlap, if the lanes that do are zero in `vectors`.
template <int Rows, int Vectors, class Scalar>
XSIMD_INLINE void output_strip(const Scalar& scalar, Count first, Count depth,
                               const double* vectors, Count stride, double* out, Count out_stride) {
  constexpr Count step = lanes<double>;
  Vector<double> sums[Rows][Vectors];
  unrolled<Rows>([&](auto r) { unrolled<Vectors>([&](auto v) { sums[r][v] = 0.0; }); });
  for (Count k = 0; k < depth; ++k, vectors += stride) {
    Vector<double> loaded[Vectors];
    unrolled<Vectors>([&](auto v) { loaded[v] = load(vectors + (v * step)); });
    unrolled<Rows>([&](auto r) {
      const Vector<double> x(scalar(first + r, k));
      unrolled<Vectors>([&](auto v) { sums[r][v] = xsimd::fma(x, loaded[v], sums[r][v]); });
    });
  }
  unrolled<Vectors>([&](auto v) {
    unrolled<Rows>([&](auto r) {
      double* to = out + ((first + r) * out_stride) + (v * step);
      (load(to) + sums[r][v]).store_unaligned(to);
    });
  });
}

template <class Scalar>
void output_tile(const Scalar& scalar, Count lines, Count depth, Count outputs,
                 const double* vectors, Count stride, double* out, Count out_stride) {
  constexpr int rows = registers == 32 ? 8 : 4;
  const auto strips = [&]<int Vectors>(Count lane) {
    Count i = 0;
    for (; i + rows <= lines; i += rows) {
      output_strip<rows, Vectors>(scalar, i, depth, vectors + lane, stride, out + lane, out_stride);
    }
    for (; i < lines; ++i) {
      output_strip<1, Vectors>(scalar, i, depth, vectors + lane, stride, out + lane, out_stride);
    }
  };
  Count lane = 0;
  for (; lane + lanes<double> < outputs; lane += 2 * lanes<double>) {
    strips.template operator()<2>(lane);
  }
  if (lane < outputs) strips.template operator()<1>(lane);
}

inline void dense_outputs(const double* const* rows, Count count, Count length,
                          const OutputLayout& layout, const double* weights, double* out) {
  output_tile([=](Count i, Count k) { return rows[i][k]; }, count, length, layout.outputs, weights,
              layout.outputs, out, layout.padded);
}

inline void add_dense_outputs(const double* const* rows, Count count, Count length,
                              const OutputLayout& layout, const double* slopes, double* sums) {
  output_tile([=](Count j, Count k) { return rows[k][j]; }, length, count, layout.outputs, slopes,
              layout.padded, sums, layout.outputs);
}

/// Calls `body` with the row's columns, and with each run of up to four vectors of outputs.
template <class T, class Body>
XSIMD_INLINE void for_output_runs(const StoredRow<T>& row, Count outputs, const Body& body) {
  constexpr Count step = lanes<double>;
  with_columns(row, [&](const auto* columns) {
    for (Count lane = 0; lane < outputs; lane += 4 * step) {
      const Count left = (outputs - lane + step - 1) / step;
      unrolled<4>([&](auto v) {
        if (left == v + 1 || (v == 3 && left > 4)) body.template operator()<v + 1>(columns, lane);
      });
    }
  });
}

template <class T>
void sparse_outputs(const StoredRow<T>& row, Count outputs, const double* weights, double* out) {
  for_output_runs(row, outputs, [&]<int Vectors>(const auto* columns, Count lane) {
    Vector<double> sums[Vectors];
    unrolled<Vectors>([&](auto v) { sums[v] = 0.0; });
    for (Count k = 0; k < row.count; ++k) {
      const Vector<double> x(static_cast<double>(row.values[k]));
      const double* from = weights + (columns[k] * outputs) + lane;
      unrolled<Vectors>(
          [&](auto v) { sums[v] = xsimd::fma(x, load(from + (v * lanes<double>)), sums[v]); });
    }
    unrolled<Vectors>([&](auto v) { sums[v].store_unaligned(out + lane + (v * lanes<double>)); });
  });
}

template <class T>
void add_sparse_outputs(const StoredRow<T>& row, Count outputs, const double* slopes,
                        double* sums) {
  for_output_runs(row, outputs, [&]<int Vectors>(const auto* columns, Count lane) {
    Vector<double> amounts[Vectors];
    unrolled<Vectors>([&](auto v) { amounts[v] = load(slopes + lane + (v * lanes<double>)); });
    for (Count k = 0; k < row.count; ++k) {
      const Vector<double> x(static_cast<double>(row.values[k]));
      unrolled<Vectors>([&](auto v) {
        double* to = sums + (columns[k] * outputs) + lane + (v * lanes<double>);
        xsimd::fma(x, amounts[v], load(to)).store_unaligned(to);
      });
    }
  });
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
