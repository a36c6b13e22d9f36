// Products with a dense matrix, shared among all the threads of a launch. The order of every sum
// is fixed by the sizes alone.
#pragma once

#include "cuda/launch.cuh"

namespace pyoptim::cuda {

__device__ inline Index thread_count() { return Index{gridDim.x} * blockDim.x; }

/// Calls `use(k, the sum over i < length of terms_of(k)(i))` once for each k < count. The same
/// thread has the same k whenever the sizes are the same.
template <class Terms, class Use>
__device__ void for_sums(Index count, Index length, const Terms& terms_of, const Use& use) {
  int shift = 0;
  while ((1 << shift) < warp_size && (4 << shift) < length) ++shift;
  const int width = 1 << shift;
  const int place = static_cast<int>(threadIdx.x) & (width - 1);
  // Every thread makes every round, since the shuffles need whole warps.
  for (Index first = 0; first < count; first += thread_count() >> shift) {
    const Index k = first + (thread_number() >> shift);
    double sum = 0;
    if (k < count) {
      const auto term = terms_of(k);
#pragma unroll 8
      for (Index i = place; i < length; i += width) sum += term(i);
    }
    for (int gap = width / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(whole_warp, sum, gap);
    if (k < count && place == 0) use(k, sum);
  }
}

/// Calls `use(k, row_of(k) . x)` for each k < count.
template <class T, class RowOf, class Use>
__device__ void for_products(const DenseView<T>& rows, Index count, const RowOf& row_of,
                             const double* x, const Use& use) {
  const auto terms_of = [&](Index k) {
    const T* row = rows.data + (row_of(k) * rows.columns);
    return [row, x](Index j) { return row[j] * x[j]; };
  };
  for_sums(count, rows.columns, terms_of, use);
}

/// Sums down the columns, in two stages with a barrier between: each column's rows are dealt into
/// slices, and then the slices are added up.
struct ColumnSums {
  Index columns;
  Index slices;
  double* partials = nullptr;

  /// Enough slices to occupy the threads, unless the second stage would then be the longer.
  static ColumnSums plan(Index rows, Index columns, Index threads) {
    const auto balanced = static_cast<Index>(std::sqrt(static_cast<double>(warp_size * rows)));
    const Index slices = std::min({threads / columns, divide_up(rows, 8), balanced});
    return {columns, std::max<Index>(slices, 1)};
  }

  [[nodiscard]] constexpr Index size() const { return columns * slices; }

  template <class Entry>
  __device__ void add(Index rows, const Entry& entry) const {
    for (Index item = thread_number(); item < size(); item += thread_count()) {
      const Index slice = item / columns;
      const Index j = item - (slice * columns);
      double sum = 0;
#pragma unroll 8
      for (Index k = slice; k < rows; k += slices) sum += entry(k, j);
      partials[(j * slices) + slice] = sum;
    }
  }

  /// Calls `use(j, total)` for each column.
  template <class Use>
  __device__ void for_totals(const Use& use) const {
    const auto terms_of = [&](Index j) {
      return [own = partials + (j * slices)](Index slice) { return own[slice]; };
    };
    for_sums(columns, slices, terms_of, use);
  }
};

}  // namespace pyoptim::cuda
