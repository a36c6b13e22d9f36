// Rows centred, scaled and rounded to the precision of the tiles.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "base/team.hpp"
#include "kernel/layout.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

template <class T>
class PreparedRows {
 public:
  /// The working memory of one task.
  struct Scratch {
    RowReader reader{MatrixView{}};
    std::vector<simd::Entry<T>> found;
    std::vector<simd::Entry<T>> rare;
    std::vector<Index> bounds;
  };

  PreparedRows(const Layout& layout, const simd::Routines<T>& routines)
      : layout_(&layout), routines_(&routines) {}

  /// Row i becomes `data[rows[i]]`. The memory of the last rows is used again.
  void assign(const MatrixView& data, Indices rows, const Team& team);
  /// The same on this thread. It allocates only if the rows need more room than earlier ones.
  void assign(const MatrixView& data, Indices rows, Scratch& scratch);

  [[nodiscard]] const T* dense(Index row) const { return values_.data() + (row * stride_); }
  [[nodiscard]] const simd::SparseRow<T>& sparse(Index row) const { return sparse_rows_[row]; }
  [[nodiscard]] const RowSize& size(Index row) const { return sizes_[row]; }

  /// Equal for rows whose rounding errors may be alike: repeats, and sparse rows that differ only
  /// in their columns.
  [[nodiscard]] std::uint64_t fingerprint(Index row) const;

  /// The exponent of an exponential kernel, from differences, so that nothing cancels.
  [[nodiscard]] double direct_exponent(Index row, const PreparedRows& others, Index other) const;

 private:
  void make_room(Index count);
  void assign_dense(const MatrixView& data, Indices rows, Index begin, Index end, Scratch& scratch);
  void assign_sparse(const MatrixView& data, Indices rows, Index begin, Index end, Scratch& scratch,
                     std::vector<simd::Entry<T>>& entries);
  void point_at(const std::vector<simd::Entry<T>>& entries, Index begin, Indices bounds);

  const Layout* layout_;
  const simd::Routines<T>* routines_;
  std::vector<RowSize> sizes_;
  Buffer<T> values_;
  Index stride_ = 0;
  std::vector<simd::SparseRow<T>> sparse_rows_;
  std::vector<std::vector<simd::Entry<T>>> entries_;  // one for each task
};

}  // namespace pyoptim
