// Register tiles: rows streamed against packed panels.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

inline constexpr int dense_vectors = 2;
inline constexpr int sparse_vectors = 4;
inline constexpr int strip_rows = registers == 32 ? 12 : 6;

struct Product {
  template <class V>
  static XSIMD_INLINE V add(V sum, V x, V z) {
    return xsimd::fma(x, z, sum);
  }
};

struct NegatedDistance {
  template <class V>
  static XSIMD_INLINE V add(V sum, V x, V z) {
    return sum - xsimd::abs(x - z);
  }
};

struct Overlap {
  template <class V>
  static XSIMD_INLINE V add(V sum, V x, V z) {
    return sum + ((xsimd::abs(x) + xsimd::abs(z)) - xsimd::abs(x - z));
  }
};

template <class Term, int Rows, class T>
void dense_strip(const T* const* rows, const T* panel, Count depth, T* out, Count stride) {
  Vector<T> sums[Rows][dense_vectors];
  const T* row[Rows];
  unrolled<Rows>([&](auto r) {
    row[r] = rows[r];
    unrolled<dense_vectors>([&](auto v) { sums[r][v] = T{0}; });
  });
  for (Count k = 0; k < depth; ++k, panel += dense_vectors * lanes<T>) {
    Vector<T> packed[dense_vectors];
    unrolled<dense_vectors>([&](auto v) { packed[v] = load(panel + (v * lanes<T>)); });
    unrolled<Rows>([&](auto r) {
      const Vector<T> x(row[r][k]);
      unrolled<dense_vectors>([&](auto v) { sums[r][v] = Term::add(sums[r][v], x, packed[v]); });
    });
  }
  unrolled<Rows>([&](auto r) {
    unrolled<dense_vectors>(
        [&](auto v) { sums[r][v].store_unaligned(out + (r * stride) + (v * lanes<T>)); });
  });
}

template <class Term, class T>
void dense_tile(const T* const* rows, const PanelView<T>& panels, const Tile<T>& out) {
  for (Count j = 0; j < panels.count; j += dense_vectors * lanes<T>) {
    const T* panel = panels.data + (j * panels.depth);
    Count i = 0;
    const auto strips = [&]<int Rows>() {
      for (; i + Rows <= out.rows; i += Rows) {
        dense_strip<Term, Rows>(rows + i, panel, panels.depth, out.data + (i * out.stride) + j,
                                out.stride);
      }
    };
    strips.template operator()<strip_rows>();
    strips.template operator()<4>();
    strips.template operator()<1>();
  }
}

template <class T>
void dense_measures(Measure measure, const T* const* rows, const PanelView<T>& panels,
                    const Tile<T>& out) {
  if (measure == Measure::product) {
    dense_tile<Product>(rows, panels, out);
  } else {
    dense_tile<NegatedDistance>(rows, panels, out);
  }
}

/// One sparse row against `Panels` panels, which keeps that many times more sums in flight.
template <class Term, int Panels, class T>
XSIMD_INLINE void sparse_strip(const SparseRow<T>& row, const T* panel, Count depth, T* out) {
  constexpr Count width = sparse_vectors * lanes<T>;
  constexpr int vectors = Panels * sparse_vectors;
  Vector<T> sums[vectors];
  unrolled<vectors>([&](auto v) { sums[v] = T{0}; });
  for (const Entry<T>* entry = row.begin; entry != row.rare; ++entry) {
    const Vector<T> x(entry->value);
    const T* packed = panel + (entry->column * width);
    unrolled<vectors>([&](auto v) {
      const Count place = (v / sparse_vectors * depth * width) + (v % sparse_vectors * lanes<T>);
      sums[v] = Term::add(sums[v], x, load(packed + place));
    });
  }
  unrolled<vectors>([&](auto v) { sums[v].store_unaligned(out + (v * lanes<T>)); });
}

template <class Term, class T>
void sparse_tile(const SparseRow<T>* rows, const PanelView<T>& panels, const Tile<T>& out) {
  constexpr Count width = sparse_vectors * lanes<T>;
  Count j = 0;
  const auto strips = [&]<int Panels>() {
    for (; j + (Panels * width) <= panels.count; j += Panels * width) {
      for (Count i = 0; i < out.rows; ++i) {
        sparse_strip<Term, Panels>(rows[i], panels.data + (j * panels.depth), panels.depth,
                                   out.data + (i * out.stride) + j);
      }
    }
  };
  // Two panels at a time only while both stay in the nearest cache.
  if (panels.depth * width * sizeof(T) <= 16384) strips.template operator()<2>();
  strips.template operator()<1>();
}

template <class T>
void sparse_measures(Measure measure, const SparseRow<T>* rows, const PanelView<T>& panels,
                     const Tile<T>& out) {
  if (measure == Measure::product) {
    sparse_tile<Product>(rows, panels, out);
  } else {
    sparse_tile<Overlap>(rows, panels, out);
  }
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
