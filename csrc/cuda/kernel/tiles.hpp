// Kernel values and their sums on the card: what the host asks of the .cu files here.
#pragma once

#include <cstdint>

#include "cuda/lane.hpp"
#include "simd/routines.hpp"

namespace pyoptim::cuda {

/// Dense rows are padded with zeros to whole slabs, which are what a tile loads at a time.
inline constexpr int slab_bytes = 128;
template <class T>
inline constexpr int slab_features = slab_bytes / sizeof(T);

/// Sparse columns are taken this many at a time.
inline constexpr int sparse_panel = 128;

/// Of a value from float32 tiles, whose products are sums of three in half precision.
inline constexpr double float32_roundoff = 3 * unit_roundoff<float>;

struct RowTerms {
  double own;   ///< h in simd::Curve::exponential
  double unit;  ///< a power of two: the half-precision copy is the row divided by it
};

struct SparseEntry {
  std::uint64_t column;  ///< ascending in a row
  double value;
};

/// Rows on the card: dense ones in both precisions, or else sparse ones.
struct RowsView {
  const RowTerms* terms = nullptr;
  Index width = 0;
  const double* doubles = nullptr;
  /// For products, a slab is its features' leading halves and then their trailing ones.
  const float* singles = nullptr;
  const Index* offsets = nullptr;
  const SparseEntry* entries = nullptr;
};

/// Some of those rows: `ids[0 .. count)`, which lie on the card too.
struct Selection {
  RowsView rows;
  const Index* ids;
  Index count;

  [[nodiscard]] Selection part(Index first, Index most) const {
    return {rows, ids + first, std::min(most, count - first)};
  }
};

struct Pairing {
  simd::KernelShape shape;
  Selection rows;
  Selection columns;
};

template <class T>
struct Table {
  T* data;
  Index stride;
};

/// Fills in the float32 copy of `count` dense rows.
void make_singles(Lane& lane, const RowsView& rows, Index count, simd::Measure measure, float* out);

/// out[i, j] = K(rows[i], columns[j])
template <class T>
void dense_values(Lane& lane, const Pairing& pairing, Table<T> out);

/// sums[i] += sum over j of weights[j] * K(rows[i], columns[j]). The weights are at most 2 in size.
template <class T>
void add_dense_sums(Lane& lane, const Pairing& pairing, const double* weights, double* sums,
                    Array<double>& scratch);

/// As dense_values(). `panel_entries` counts the entries in each panel of columns.
template <class T>
void sparse_values(Lane& lane, const Pairing& pairing, Indices panel_entries, Table<T> out,
                   Array<std::byte>& scratch);

struct Weighing {
  Index rows;
  Index columns;
  Index lines;
  Table<const double> weights;
  Table<double> sums;
};

/// sums[i, line] += sum over j of weights[line, j] * values[i, j]
template <class T>
void add_weighted(Lane& lane, Table<T> values, const Weighing& weighing);

}  // namespace pyoptim::cuda
