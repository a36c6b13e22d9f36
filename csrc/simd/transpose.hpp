// Turning rows into columns, a square of vectors at a time.
#pragma once

#include "simd/measures.hpp"
#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <unsigned Span>
struct NeighbourLane {
  static constexpr unsigned get(unsigned lane, unsigned /*size*/) { return lane ^ Span; }
};

template <unsigned Span>
struct IsLowerLane {
  static constexpr bool get(unsigned lane, unsigned /*size*/) { return (lane & Span) == 0; }
};

/// Pairs of vectors swap blocks of 1, 2, 4, ... lanes. It avoids xsimd::shuffle, which mistakes
/// the first of these patterns for an interleave.
template <class T, unsigned Span = 1>
XSIMD_INLINE void transpose_square(Vector<T>* square) {
  if constexpr (Span < lanes<T>) {
    constexpr auto neighbours = xsimd::make_batch_constant<Word<T>, NeighbourLane<Span>>();
    constexpr auto lower = xsimd::make_batch_bool_constant<T, IsLowerLane<Span>>();
    unrolled<lanes<T>>([&](auto r) {
      if constexpr ((r & Span) == 0) {
        const Vector<T> first = square[r];
        const Vector<T> second = square[r + Span];
        square[r] = xsimd::select(lower, first, xsimd::swizzle(second, neighbours));
        square[r + Span] = xsimd::select(lower, xsimd::swizzle(first, neighbours), second);
      }
    });
    transpose_square<T, 2 * Span>(square);
  }
}

/// target(j)[i] = source(i)[j]
template <class T, class Source, class Target>
XSIMD_INLINE void transpose(Count rows, Count columns, const Source& source, const Target& target) {
  const Count whole_rows = rows / lanes<T> * lanes<T>;
  const Count whole_columns = columns / lanes<T> * lanes<T>;
  for (Count j = 0; j < whole_columns; j += lanes<T>) {
    for (Count i = 0; i < whole_rows; i += lanes<T>) {
      Vector<T> square[lanes<T>];
      unrolled<lanes<T>>([&](auto r) { square[r] = load(source(i + r) + j); });
      transpose_square<T>(square);
      unrolled<lanes<T>>([&](auto r) { square[r].store_unaligned(target(j + r) + i); });
    }
  }
  for (Count j = whole_rows < rows ? 0 : whole_columns; j < columns; ++j) {
    T* column = target(j);
    for (Count i = j < whole_columns ? whole_rows : 0; i < rows; ++i) column[i] = source(i)[j];
  }
}

template <class T>
void pack_panel(const T* const* rows, Count depth, T* panel) {
  constexpr Count width = dense_vectors * lanes<T>;
  transpose<T>(
      width, depth, [&](Count i) { return rows[i]; }, [&](Count k) { return panel + (k * width); });
}

template <class T>
void scatter_columns(const Tile<T>& tile, Count columns, T* const* out, Count offset) {
  transpose<T>(
      tile.rows, columns, [tile](Count i) { return tile.data + (i * tile.stride); },
      [&](Count j) { return out[j] + offset; });
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
