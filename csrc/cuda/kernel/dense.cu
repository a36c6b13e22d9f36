// Tiles of dense rows. A tile's values stay in registers until they are summed or stored.
#include <cuda_pipeline.h>

#include "cuda/kernel/dense_measures.cuh"

namespace pyoptim::cuda {
namespace {

// Four warps, two by two, make a tile.
constexpr int threads = 4 * warp_size;
constexpr int tile_rows = 2 * Fragment<float>::warp_rows;
template <class T>
constexpr int tile_columns = 2 * Fragment<T>::warp_columns;
constexpr int most_tiles = 8;  // side by side, for one block of threads

template <class T, int size>
struct Side {
  unsigned ids[size];
  T own[size];
  T unit[size];

  /// Places past the end repeat the last row.
  __device__ void take(const Selection& selection, Index first, int count) {
    for (int k = threadIdx.x; k < count; k += threads) {
      const Index id = selection.ids[min(first + k, selection.count - 1)];
      const RowTerms terms = selection.rows.terms[id];
      ids[k] = static_cast<unsigned>(id);
      own[k] = static_cast<T>(terms.own);
      unit[k] = static_cast<T>(terms.unit);
    }
  }
};

template <class T>
struct alignas(slab_bytes) Shared {
  char slabs[2][(tile_rows + tile_columns<T>)*slab_bytes];
  Side<T, tile_rows> rows;
  Side<T, most_tiles * tile_columns<T>> columns;
  T weights[most_tiles * tile_columns<T>];
  double sums[2][tile_rows];
};

/// Either the values, or each row's weighted sum for each group of tiles.
template <class T>
struct Output {
  Table<T> values;
  const double* weights;
  double* sums;
};

template <class T, int count>
__device__ void fetch_slab(const RowsView& from, const unsigned* ids, int slab, char* to) {
  const T* values = nullptr;
  if constexpr (sizeof(T) == 4)
    values = from.singles;
  else
    values = from.doubles;
  const Index row_bytes = divide_up(from.width, slab_features<T>) * slab_bytes;
  const int chunk = threadIdx.x % slab_chunks;
  const char* first =
      reinterpret_cast<const char*>(values) + (Index{slab} * slab_bytes) + (chunk * chunk_bytes);
#pragma unroll
  for (int k = 0; k < count; k += threads / slab_chunks) {
    const int row = k + (threadIdx.x / slab_chunks);
    __pipeline_memcpy_async(to + chunk_at(row, chunk), first + (ids[row] * row_bytes), chunk_bytes);
  }
}

__device__ __noinline__ double direct_exponent(const double* x, const double* z, Index width) {
  DirectExponent exponent{simd::Measure::product};
  exponent.add_dense(x, z, width);
  return exponent.value;
}

/// Calls `visit(element, r, c)` on each of a thread's elements.
template <class T, class Visit>
__device__ __forceinline__ void for_each(Fragment<T>& part, const Visit& visit) {
#pragma unroll
  for (int c = 0; c < part.columns; ++c) {
#pragma unroll
    for (int r = 0; r < part.rows; ++r) visit(part.at[r][c], r, c);
  }
}

/// `top` and `left` are the warp's corner among the block's rows and columns.
template <class T>
__device__ __forceinline__ void apply_curve(const Pairing& pairing, const Shared<T>& shared,
                                            int top, int left, Fragment<T>& part) {
  for_each(part, [&](T& value, int r, int c) {
    const int i = top + part.row(r);
    const int j = left + part.column(c);
    const T own = shared.rows.own[i] + shared.columns.own[j];
    if constexpr (sizeof(T) == 4) {
      value = fmaf(value * shared.rows.unit[i], shared.columns.unit[j], -own);
    } else if (value -= own; needs_direct_distance(own, value)) {
      const Index stride = round_up(pairing.rows.rows.width, slab_features<T>);
      value =
          direct_exponent(pairing.rows.rows.doubles + (shared.rows.ids[i] * stride),
                          pairing.columns.rows.doubles + (shared.columns.ids[j] * stride), stride);
    }
  });
  if (sizeof(T) == 4 && pairing.shape.curve == simd::Curve::exponential) {
    for_each(part, [](T& value, int, int) { value = power_of_two(value); });
  } else if (pairing.shape.curve != simd::Curve::identity) {
    for_each(part, [&](T& value, int, int) { value = curve(pairing.shape, value); });
  }
}

/// Writes the sum of each of the block's rows, from the eight threads that have parts of it.
template <class T>
__device__ __forceinline__ void store_sums(double (&sums)[Fragment<T>::rows], int top,
                                           Index rows_left, Shared<T>& shared, double* out) {
#pragma unroll
  for (int r = 0; r < Fragment<T>::rows; ++r) {
    sums[r] += __shfl_xor_sync(whole_warp, sums[r], 1);
    sums[r] += __shfl_xor_sync(whole_warp, sums[r], 2);
    if (threadIdx.x % 4 == 0)
      shared.sums[threadIdx.x / warp_size % 2][top + Fragment<T>::row(r)] = sums[r];
  }
  __syncthreads();
  if (threadIdx.x < rows_left)
    out[threadIdx.x] = shared.sums[0][threadIdx.x] + shared.sums[1][threadIdx.x];
}

template <class T, class Measures>
__global__ void __launch_bounds__(threads, 2)
    tiles(Pairing pairing, int group_tiles, Output<T> output) {
  extern __shared__ __align__(slab_bytes) char memory[];
  auto& shared = *reinterpret_cast<Shared<T>*>(memory);
  using Part = Fragment<T>;
  const Index first_row = Index{blockIdx.y} * tile_rows;
  const Index first_column = Index{blockIdx.x} * group_tiles * tile_columns<T>;
  const Index rows_left = pairing.rows.count - first_row;
  const Index columns_left = pairing.columns.count - first_column;
  const int tile_count = min(Index{group_tiles}, divide_up(columns_left, tile_columns<T>));
  const int slabs = divide_up(pairing.rows.rows.width, slab_features<T>);
  shared.rows.take(pairing.rows, first_row, tile_rows);
  shared.columns.take(pairing.columns, first_column, tile_count * tile_columns<T>);
  for (int j = threadIdx.x; output.weights && j < tile_count * tile_columns<T>; j += threads) {
    shared.weights[j] = j < columns_left ? static_cast<T>(output.weights[first_column + j]) : T{0};
  }
  __syncthreads();

  int stage = 0;
  const auto fetch = [&](int tile, int slab) {
    char* to = shared.slabs[stage];
    fetch_slab<T, tile_rows>(pairing.rows.rows, shared.rows.ids, slab, to);
    fetch_slab<T, tile_columns<T>>(pairing.columns.rows,
                                   shared.columns.ids + (tile * tile_columns<T>), slab,
                                   to + (tile_rows * slab_bytes));
    __pipeline_commit();
  };
  fetch(0, 0);
  const int top = threadIdx.x / warp_size / 2 * Part::warp_rows;
  const int indent = threadIdx.x / warp_size % 2 * Part::warp_columns;
  double sums[Part::rows] = {};
  for (int tile = 0; tile < tile_count; ++tile) {
    Part part{};
    for (int slab = 0; slab < slabs; ++slab) {
      __pipeline_wait_prior(0);
      __syncthreads();
      const char* ready = shared.slabs[stage];
      stage ^= 1;
      const bool last = slab + 1 == slabs;
      if (!last || tile + 1 < tile_count) fetch(last ? tile + 1 : tile, last ? 0 : slab + 1);
      Measures::add(ready + (top * slab_bytes), ready + ((tile_rows + indent) * slab_bytes), part);
    }
    const int left = (tile * tile_columns<T>)+indent;
    apply_curve(pairing, shared, top, left, part);
    if (output.weights != nullptr) {
      T some[Part::rows] = {};
      for_each(part, [&](T value, int r, int c) {
        some[r] = fma(value, shared.weights[left + Part::column(c)], some[r]);
      });
#pragma unroll
      for (int r = 0; r < Part::rows; ++r) sums[r] += some[r];
    } else {
      T* corner = output.values.data + (first_row * output.values.stride) + first_column;
      for_each(part, [&](T value, int r, int c) {
        const int i = top + Part::row(r);
        const int j = left + Part::column(c);
        if (i < rows_left && j < columns_left) corner[(i * output.values.stride) + j] = value;
      });
    }
  }
  if (output.weights == nullptr) return;
  store_sums(sums, top, rows_left, shared,
             output.sums + (blockIdx.x * pairing.rows.count) + first_row);
}

/// In a fixed order, so that a fit repeats to the bit.
__global__ void add_groups(const double* parts, int groups, Index rows, double* sums) {
  const Index row = thread_number();
  if (row >= rows) return;
  double sum = 0;
  for (int group = 0; group < groups; ++group) sum += parts[(group * rows) + row];
  sums[row] += sum;
}

__global__ void narrow(RowsView rows, Index count, bool split, float* out) {
  constexpr int features = slab_features<float>;
  const Index stride = round_up(rows.width, features);
  const Index row = thread_number() / stride;
  const Index k = thread_number() % stride;
  if (row >= count) return;
  const double value =
      k < rows.width ? rows.doubles[(row * round_up(rows.width, slab_features<double>)) + k] : 0;
  if (!split) {
    out[thread_number()] = static_cast<float>(value);
    return;
  }
  const double units = value / rows.terms[row].unit;
  const __half leading = __double2half(units);
  __half* to = reinterpret_cast<__half*>(out + thread_number() - (k % features)) + (k % features);
  to[0] = leading;
  to[features] = __double2half(units - __half2float(leading));
}

/// Longer groups spread a block's setup, so long as there are blocks enough to fill the card.
template <class T>
int tiles_per_group(const Pairing& pairing) {
  constexpr Index enough_blocks = 2048;
  const Index across = divide_up(pairing.columns.count, tile_columns<T>);
  const Index most = std::clamp<Index>(
      across * divide_up(pairing.rows.count, tile_rows) / enough_blocks, 1, most_tiles);
  return static_cast<int>(divide_up(across, divide_up(across, most)));
}

template <class T>
int group_count(const Pairing& pairing) {
  return static_cast<int>(
      divide_up(pairing.columns.count, tiles_per_group<T>(pairing) * tile_columns<T>));
}

template <class T>
void launch_tiles(Lane& lane, const Pairing& pairing, const Output<T>& output) {
  const dim3 blocks(group_count<T>(pairing), divide_up(pairing.rows.count, tile_rows));
  const bool products = pairing.shape.measure == simd::Measure::product;
  launch(lane, {blocks, threads, sizeof(Shared<T>)},
         products ? tiles<T, Products<T>> : tiles<T, Distances<T>>, pairing,
         tiles_per_group<T>(pairing), output);
}

}  // namespace

void make_singles(Lane& lane, const RowsView& rows, Index count, simd::Measure measure,
                  float* out) {
  launch(lane, grid_over(count * round_up(rows.width, slab_features<float>)), narrow, rows, count,
         measure == simd::Measure::product, out);
}

template <class T>
void dense_values(Lane& lane, const Pairing& pairing, Table<T> out) {
  launch_tiles<T>(lane, pairing, {out, nullptr, nullptr});
}

template <class T>
void add_dense_sums(Lane& lane, const Pairing& pairing, const double* weights, double* sums,
                    Array<double>& scratch) {
  const int groups = group_count<T>(pairing);
  double* parts = scratch.reserve(groups * pairing.rows.count, lane);
  launch_tiles<T>(lane, pairing, {{}, weights, parts});
  launch(lane, grid_over(pairing.rows.count), add_groups, parts, groups, pairing.rows.count, sums);
}

template void dense_values(Lane&, const Pairing&, Table<float>);
template void dense_values(Lane&, const Pairing&, Table<double>);
template void add_dense_sums<float>(Lane&, const Pairing&, const double*, double*, Array<double>&);
template void add_dense_sums<double>(Lane&, const Pairing&, const double*, double*, Array<double>&);

}  // namespace pyoptim::cuda
