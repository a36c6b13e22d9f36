// Kernel functions, applied to a tile of measures while it is in the nearest cache.
//
// A curve turns several vectors at once, step by step: one polynomial is a long chain of dependent
// operations, and the processor overlaps only those that lie close together.
#pragma once

#include <numbers>

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

inline constexpr int curve_rows = registers == 32 ? 6 : 4;

/// x becomes 2^x, to about one rounding, for any x at which that is finite. It levels off far below
/// anything that can matter in a sum, where products with it would be subnormal and slow.
template <class T, int N>
XSIMD_INLINE void exp2_negative(Vector<T> (&x)[N]) {
  constexpr bool single = sizeof(T) == 4;
  constexpr int mantissa_bits = single ? 23 : 52;
  // Adding this rounds to an integer and leaves it in the low bits.
  constexpr T rounder = T{3} * static_cast<T>(Word<T>{1} << (mantissa_bits - 1));
  // Chebyshev fits of 2^f on [-1/2, 1/2], highest power first.
  static constexpr double short_fit[] = {1.545316294512069e-4,
                                         1.3390863364671234e-3,
                                         9.618082557277852e-3,
                                         5.550357114219078e-2,
                                         0.24022650760568126,
                                         0.6931471880262288,
                                         1};
  static constexpr double long_fit[] = {
      4.4549605981865186e-10, 7.072585949269223e-9, 1.0178062445845774e-7, 1.321544258792169e-6,
      1.525273382983612e-5,   1.540353044173605e-4, 1.3333558146416936e-3, 9.618129107606888e-3,
      5.55041086648216e-2,    0.24022650695910097,  std::numbers::ln2,     1};
  constexpr const double* fit = single ? short_fit : long_fit;

  Vector<T> rounded[N];
  Vector<T> power[N];
  unrolled<N>([&](auto v) { x[v] = xsimd::max(x[v], Vector<T>(single ? T{-64} : T{-512})); });
  unrolled<N>([&](auto v) { rounded[v] = x[v] + rounder; });
  unrolled<N>([&](auto v) {
    x[v] -= rounded[v] - rounder;
    power[v] = static_cast<T>(fit[0]);
  });
  unrolled<single ? 6 : 11>([&](auto k) {
    const Vector<T> coefficient(static_cast<T>(fit[k + 1]));
    unrolled<N>([&](auto v) { power[v] = xsimd::fma(power[v], x[v], coefficient); });
  });
  unrolled<N>([&](auto v) {
    x[v] = xsimd::bitwise_cast<T>(xsimd::bitwise_cast<Word<T>>(power[v]) +
                                  (xsimd::bitwise_cast<Word<T>>(rounded[v]) << mantissa_bits));
  });
}

// Each curve turns measures, less the rows' own terms, into kernel values.

struct IdentityCurve {
  template <class V, int N>
  XSIMD_INLINE void operator()(V (& /*x*/)[N]) const {}
};

template <class T>
struct ExponentialCurve {
  template <int N>
  XSIMD_INLINE void operator()(Vector<T> (&x)[N]) const {
    exp2_negative<T>(x);
  }
};

template <class T>
struct PowerCurve {
  T offset;
  int degree;

  template <int N>
  XSIMD_INLINE void operator()(Vector<T> (&x)[N]) const {
    Vector<T> base[N];
    unrolled<N>([&](auto v) {
      base[v] = x[v] + offset;
      x[v] = degree % 2 == 1 ? base[v] : Vector<T>(T{1});
    });
    for (int left = degree / 2; left > 0; left /= 2) {
      unrolled<N>([&](auto v) { base[v] *= base[v]; });
      if (left % 2 == 1) unrolled<N>([&](auto v) { x[v] *= base[v]; });
    }
  }
};

template <class T>
struct TanhCurve {
  T offset;

  template <int N>
  XSIMD_INLINE void operator()(Vector<T> (&x)[N]) const {
    Vector<T> decay[N];
    unrolled<N>([&](auto v) {
      x[v] += offset;
      decay[v] = xsimd::abs(x[v]) * (-2 * std::numbers::log2e_v<T>);
    });
    exp2_negative<T>(decay);
    unrolled<N>(
        [&](auto v) { x[v] = xsimd::copysign((T{1} - decay[v]) / (T{1} + decay[v]), x[v]); });
  }
};

/// In float64 whatever T is: a run of weights of one sign makes partial sums so large that their
/// float32 rounding would outweigh that of the kernel values.
template <class T>
XSIMD_INLINE Vector<double> add_weighted(Vector<double> sum, const double* weights,
                                         Vector<T> values) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return xsimd::fma(load(weights), values, sum);
  } else {
    const auto [low, high] = xsimd::widen(values);
    return xsimd::fma(load(weights + lanes<double>), high, xsimd::fma(load(weights), low, sum));
  }
}

template <class T>
struct CurveInput {
  const T* row_terms;
  PanelView<T> panels;
  Tile<T> tile;
};

/// Stores the values of `Rows` rows, or with `Sum`, adds up their weighted sums.
template <bool Sum, int Rows, class T, class Function>
__attribute__((flatten)) void curve_strip(Function curve, const CurveInput<T>& input, Count first,
                                          const double* weights, double* sums) {
  const Count stride = input.tile.stride;
  const Count count = input.panels.count;
  const T* column_terms = input.panels.own_terms;
  const T* row_terms = input.row_terms + first;
  T* rows = input.tile.data + (first * stride);
  Vector<double> partial[Rows];
  unrolled<Rows>([&](auto r) { partial[r] = 0.0; });
  for (Count j = 0; j < count; j += lanes<T>) {
    Vector<T> x[Rows];
    unrolled<Rows>([&](auto r) {
      x[r] = load(rows + (r * stride) + j);
      if constexpr (std::is_same_v<Function, ExponentialCurve<T>>) {
        x[r] -= load(column_terms + j) + row_terms[r];
      }
    });
    curve(x);
    unrolled<Rows>([&](auto r) {
      if constexpr (Sum) {
        partial[r] = add_weighted<T>(partial[r], weights + j, x[r]);
      } else {
        x[r].store_unaligned(rows + (r * stride) + j);
      }
    });
  }
  if constexpr (Sum)
    unrolled<Rows>([&](auto r) { sums[first + r] += xsimd::reduce_add(partial[r]); });
}

template <bool Sum, class T>
void curve_tile(const KernelShape& shape, const CurveInput<T>& input, const double* weights,
                double* sums) {
  const auto run = [&](auto curve) {
    Count i = 0;
    for (; i + curve_rows <= input.tile.rows; i += curve_rows) {
      curve_strip<Sum, curve_rows>(curve, input, i, weights, sums);
    }
    for (; i < input.tile.rows; ++i) curve_strip<Sum, 1>(curve, input, i, weights, sums);
  };
  const auto offset = static_cast<T>(shape.offset);
  switch (shape.curve) {
    case Curve::identity:
      if constexpr (Sum) run(IdentityCurve());
      break;
    case Curve::exponential:
      run(ExponentialCurve<T>());
      break;
    case Curve::power:
      run(PowerCurve<T>{offset, shape.degree});
      break;
    case Curve::tanh:
      run(TanhCurve<T>{offset});
      break;
  }
}

template <class T>
void apply_curve(const KernelShape& shape, const T* row_terms, const PanelView<T>& panels,
                 const Tile<T>& tile) {
  curve_tile<false, T>(shape, {row_terms, panels, tile}, nullptr, nullptr);
}

template <class T>
void sum_curve(const KernelShape& shape, const T* row_terms, const PanelView<T>& panels,
               const Tile<T>& tile, const double* weights, double* sums) {
  curve_tile<true, T>(shape, {row_terms, panels, tile}, weights, sums);
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
