// Rows of any matrix view, in one form.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/team.hpp"
#include "pyoptim/matrix.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

struct Element {
  Index column;
  double value;
};

/// What it returns lasts until its next call. Malformed sparse rows are refused.
class RowReader {
 public:
  explicit RowReader(const MatrixView& matrix) : matrix_(matrix) {}

  /// Turns to another matrix, and keeps its memory.
  void read_from(const MatrixView& matrix) { matrix_ = matrix; }

  /// In column order, each column once.
  std::span<const Element> nonzeros(Index row);
  /// Every column. It points into the matrix where it can.
  const double* dense(Index row);

 private:
  MatrixView matrix_;
  std::vector<Element> elements_;
  std::vector<double> values_;
};

bool is_sparse(const MatrixView& matrix);
Index stored_count(const MatrixView& matrix);
/// The mean number of entries stored in a row, and at least 1.
inline Index mean_row_length(const MatrixView& matrix) {
  return std::max<Index>(stored_count(matrix) / std::max<Index>(row_count(matrix), 1), 1);
}

template <class T>
bool all_finite(const T* values, Index count, Index stride = 1) {
  if (stride == 1) return simd::routines<T>().all_finite(values, count);
  bool finite = true;
  for (Index k = 0; k < count; ++k) finite &= std::isfinite(values[k * stride]);
  return finite;
}

template <class T, class Column>
bool has_sound_offsets(const CsrView<T, Column>& view, Index first_row, Index end_row) {
  const Index* offsets = view.offsets;
  return offsets[first_row] >= 0 && offsets[end_row] <= offsets[view.rows] &&
         std::is_sorted(offsets + first_row, offsets + end_row + 1);
}

/// The entries from `begin` to `end`, which may be those of several rows.
template <class T, class Column>
simd::StoredRow<T> stored_run(const CsrView<T, Column>& view, Index begin, Index end) {
  simd::StoredRow<T> stored{view.values + begin, nullptr, nullptr, end - begin};
  if constexpr (sizeof(Column) == 4) {
    stored.short_columns = view.indices + begin;
  } else {
    stored.long_columns = view.indices + begin;
  }
  return stored;
}

template <class T, class Column>
simd::StoredRow<T> stored_row(const CsrView<T, Column>& view, Index row) {
  return stored_run(view, view.offsets[row], view.offsets[row + 1]);
}

/// How far ahead to prefetch in a walk down the rows that reads `width` values of each. Alone, the
/// processor fetches one such stream at half the speed of the memory.
template <class T>
Index prefetch_distance(const DenseView<T>& view, Index width) {
  return divide_up(8192 / Index{sizeof(T)}, width) * view.row_stride;
}

/// out = factor * (the mapped row), for either type of input
template <class In, class Out>
void map_row(const simd::Routines<Out>& simd, const In* in, const simd::ColumnMap& map,
             double factor, Index length, Out* out) {
  if constexpr (std::is_same_v<In, float>) {
    simd.map_floats(in, map, factor, length, out);
  } else {
    simd.map_doubles(in, map, factor, length, out);
  }
}

/// The start of a row that is stored as consecutive values of type T; otherwise null.
template <class T>
const T* contiguous_row(const MatrixView& matrix, Index row) {
  const auto* view = std::get_if<DenseView<T>>(&matrix);
  return view != nullptr && view->column_stride == 1 ? view->data + (row * view->row_stride)
                                                     : nullptr;
}

/// Refuses NaN and infinity, naming the place.
void require_finite_row(const MatrixView& matrix, Index row);
void require_finite(const MatrixView& matrix, const Team& team);

}  // namespace pyoptim
