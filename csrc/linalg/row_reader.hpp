// Rows of any matrix view, in one form.
#pragma once

#include <bit>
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

/// Without branches, so that it vectorises: 0 * x is NaN unless x is finite.
template <class T>
bool all_finite(const T* values, Index count, Index stride) {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  Word seen = 0;
  for (Index k = 0; k < count; ++k) seen |= std::bit_cast<Word>(values[k * stride] * T{0});
  return static_cast<Word>(seen << 1U) == 0;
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
