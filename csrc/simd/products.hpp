// Matrix products in register tiles, totalled in float64.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <int Vectors, int Lines, class T>
void outer_tile(const Factor<T>& a, const Factor<T>& b, Count depth, double sign, double* out,
                Count stride) {
  Vector<T> sums[Lines][Vectors];
  unrolled<Lines>([&](auto j) { unrolled<Vectors>([&](auto v) { sums[j][v] = T{0}; }); });
  unrolled<Lines>([&](auto j) {
    for (Count i = 0; i < Vectors * lanes<T>; i += 8) __builtin_prefetch(out + (j * stride) + i, 1);
  });
  const T* left = a.data;
  const T* right = b.data;
  for (Count p = 0; p < depth; ++p, left += a.stride, right += b.stride) {
    Vector<T> x[Vectors];
    unrolled<Vectors>([&](auto v) { x[v] = load(left + (v * lanes<T>)); });
    unrolled<Lines>([&](auto j) {
      const Vector<T> z(right[j]);
      unrolled<Vectors>([&](auto v) { sums[j][v] = xsimd::fma(x[v], z, sums[j][v]); });
    });
  }
  unrolled<Lines>([&](auto j) {
    T line[Vectors * lanes<T>];
    unrolled<Vectors>([&](auto v) { sums[j][v].store_unaligned(line + (v * lanes<T>)); });
    double* totals = out + (j * stride);
    for (Count i = 0; i < Vectors * lanes<T>; ++i) totals[i] += sign * line[i];
  });
}

template <class T>
void add_outer_products(const Factor<T>& a, const Factor<T>& b, Count depth, double sign,
                        Count length, const Tile<double>& out) {
  Count i = 0;
  const auto strips = [&]<int Vectors>() {
    for (; i + ((Vectors - 1) * lanes<T>) < length; i += Vectors * lanes<T>) {
      Count j = 0;
      const auto tiles = [&]<int Lines>() {
        for (; j + Lines <= out.rows; j += Lines) {
          outer_tile<Vectors, Lines, T>({a.data + i, a.stride}, {b.data + j, b.stride}, depth, sign,
                                        out.data + (j * out.stride) + i, out.stride);
        }
      };
      tiles.template operator()<registers / 4>();
      tiles.template operator()<2>();
      tiles.template operator()<1>();
    }
  };
  strips.template operator()<3>();
  strips.template operator()<2>();
  strips.template operator()<1>();
}

inline constexpr int streamed_vectors = registers == 32 ? 4 : 3;

template <int Lines, class T>
void dot_tile(const T* const* a, Count count, const T* const* b, Count depth, double* out,
              Count stride) {
  Vector<T> sums[Lines][streamed_vectors];
  const T* left[streamed_vectors];
  unrolled<streamed_vectors>([&](auto i) {
    left[i] = a[i < count ? i : 0];
    unrolled<Lines>([&](auto j) { sums[j][i] = T{0}; });
  });
  unrolled<Lines>(
      [&](auto j) { __builtin_prefetch(out + (j * stride) + streamed_vectors - 1, 1); });
  for (Count p = 0; p < depth; p += lanes<T>) {
    Vector<T> x[streamed_vectors];
    unrolled<streamed_vectors>([&](auto i) { x[i] = load(left[i] + p); });
    unrolled<Lines>([&](auto j) {
      const Vector<T> z = load(b[j] + p);
      unrolled<streamed_vectors>([&](auto i) { sums[j][i] = xsimd::fma(x[i], z, sums[j][i]); });
    });
  }
  unrolled<Lines>([&](auto j) {
    unrolled<streamed_vectors>([&](auto i) {
      if (i < count) out[(j * stride) + i] += xsimd::reduce_add(sums[j][i]);
    });
  });
}

template <class T>
void add_cross_dots(const T* const* a, Count count, const T* const* b, Count depth,
                    const Tile<double>& out) {
  Count j = 0;
  const auto strips = [&]<int Lines>() {
    for (; j + Lines <= out.rows; j += Lines) {
      for (Count i = 0; i < count; i += streamed_vectors) {
        dot_tile<Lines>(a + i, count - i, b + j, depth, out.data + (j * out.stride) + i,
                        out.stride);
      }
    }
  };
  strips.template operator()<(registers == 32 ? 6 : 4)>();
  strips.template operator()<2>();
  strips.template operator()<1>();
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
