// Kernel products that read stored rows where that beats computing them.
#pragma once

#include <memory>
#include <vector>

#include "kernel/kernel_matrix.hpp"
#include "kernel/row_cache.hpp"
#include "kernel/segment.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

/// The part of the kernel matrix on a few segments, which problems on those rows share.
template <class T>
struct CachedRegion {
  std::vector<Segment> segments;
  /// Entry `a * segments.size() + b` has the values of segment a's rows on segment b. Columns
  /// beyond the last segment count as its rows, so its caches must have room for them.
  std::vector<std::shared_ptr<RowCache<T>>> caches;
};

/// One problem's access to a region. Results have the same bits whatever the cache holds, so they
/// depend on neither its size nor the timing of other threads. Index lists must be ascending.
template <class T>
class CachedKernel {
 public:
  CachedKernel(const KernelMatrix<T>& matrix, const CachedRegion<T>& region, const Team& team);

  /// out[i] = sum over j of weights[j] * K(rows[i], columns[j])
  void multiply(Indices rows, Indices columns, std::span<const double> weights,
                std::span<double> out);

  /// out[i * stride + j] = K(ids[i], ids[j]), with finite padding up to `stride`.
  void square_block(Indices ids, T* out, Index stride);

  /// Whether a product on that many rows goes through the cache.
  [[nodiscard]] bool reads_rows(Index rows, Index columns = simd::padding) const;

 private:
  /// Columns that have to be computed, and the rows that their values go to.
  struct Missing {
    std::unique_ptr<KernelColumns<T>> kernel;
    std::vector<Index> columns;
    std::vector<Index> places;  ///< in the batch
    std::vector<T*> rows;
  };

  struct Workspace {
    Buffer<T> tile;
    Buffer<T> passing_rows;
    std::vector<Index> computed;
    std::vector<Index> gathered;
    std::vector<const T*> rows;
    std::vector<double> sums;
  };

  /// The cache for that row's values on that segment, and the row's place in it.
  [[nodiscard]] std::pair<RowCache<T>*, Index> locate(Index row, Index segment) const;
  [[nodiscard]] bool is_stored(Index row) const;
  void gather(Indices rows, Indices places, Indices columns, T* out, Index stride) const;
  void fill(Indices rows, Indices columns, KernelColumns<T>& kernel, T* out, Index stride,
            int worker);
  void plan_batch(Index segment, Index wanted, Indices columns);
  void add_batch(Index segment, Indices rows, Indices columns, const double* weights, double* out);
  void add_chunk(Segment whole, Segment chunk, Indices rows, const double* weights, double* out,
                 int worker);
  void store_chunk(Segment whole, Segment chunk, int worker);
  void compute_passing(Segment chunk, Indices rows, int worker);

  const CachedRegion<T>* region_;
  const Team* team_;
  const simd::Routines<T>* routines_;
  KernelCost cost_;
  KernelProducts<T> direct_;
  std::vector<const T*> batch_rows_;
  Missing stored_;   // computed on a whole segment, and kept
  Missing passing_;  // computed on the wanted rows alone
  std::vector<Workspace> workspaces_;
};

}  // namespace pyoptim
