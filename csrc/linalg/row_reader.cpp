#include "linalg/row_reader.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace pyoptim {
namespace {

template <class T, class Column>
std::pair<Index, Index> row_bounds(const CsrView<T, Column>& view, Index row) {
  const Index begin = view.offsets[row];
  const Index end = view.offsets[row + 1];
  require(0 <= begin && begin <= end && end <= view.offsets[view.rows],
          "The sparse matrix is malformed: its offsets are out of order at row ", row, ".");
  return {begin, end};
}

Index merge_repeats(std::span<Element> elements) {
  std::ranges::stable_sort(elements, {}, &Element::column);
  Index kept = 0;
  for (const Element& element : elements) {
    if (kept > 0 && elements[kept - 1].column == element.column) {
      elements[kept - 1].value += element.value;
    } else {
      elements[kept++] = element;
    }
  }
  return kept;
}

template <class T>
Index read_nonzeros(const DenseView<T>& view, Index row, std::vector<Element>& out) {
  out.resize(view.columns);
  const T* values = view.data + (row * view.row_stride);
  Index count = 0;
  for (Index column = 0; column < view.columns; ++column) {
    const T value = values[column * view.column_stride];
    out[count] = {column, value};
    count += static_cast<Index>(value != 0);
  }
  return count;
}

template <class T, class Column>
Index read_nonzeros(const CsrView<T, Column>& view, Index row, std::vector<Element>& out) {
  const auto [begin, end] = row_bounds(view, row);
  if (std::ssize(out) < end - begin) out.resize(end - begin);
  Index count = 0;
  Index previous = -1;
  bool ordered = true;
  for (Index entry = begin; entry < end; ++entry) {
    const Index column = view.indices[entry];
    require(0 <= column && column < view.columns, "The sparse matrix is malformed: row ", row,
            " names column ", column, " of ", view.columns, ".");
    ordered = ordered && column > previous;
    previous = column;
    out[count] = {column, view.values[entry]};
    count += static_cast<Index>(view.values[entry] != 0);
  }
  return ordered ? count : merge_repeats(std::span(out).first(count));
}

template <class T>
bool row_is_finite(const DenseView<T>& view, Index row) {
  const T* values = view.data + (row * view.row_stride);
  return all_finite(values, view.columns, view.column_stride);
}

template <class T, class Column>
bool row_is_finite(const CsrView<T, Column>& view, Index row) {
  const auto [begin, end] = row_bounds(view, row);
  return all_finite(view.values + begin, end - begin);
}

/// Whether rows that lie end to end are all well formed and finite. One long loop is far quicker.
template <class T>
bool run_is_finite(const DenseView<T>& view, Index begin, Index end) {
  return view.column_stride == 1 && view.row_stride == view.columns &&
         all_finite(view.data + (begin * view.columns), (end - begin) * view.columns);
}

template <class T, class Column>
bool run_is_finite(const CsrView<T, Column>& view, Index begin, Index end) {
  const Index* offsets = view.offsets;
  return has_sound_offsets(view, begin, end) &&
         all_finite(view.values + offsets[begin], offsets[end] - offsets[begin]);
}

}  // namespace

std::span<const Element> RowReader::nonzeros(Index row) {
  const Index count =
      std::visit([&](const auto& view) { return read_nonzeros(view, row, elements_); }, matrix_);
  return std::span(elements_).first(count);
}

const double* RowReader::dense(Index row) {
  if (const auto* direct = contiguous_row<double>(matrix_, row)) return direct;
  values_.resize(column_count(matrix_));
  std::visit(
      [&](const auto& view) {
        if constexpr (requires { view.column_stride; }) {
          const auto* values = view.data + (row * view.row_stride);
          for (Index k = 0; k < view.columns; ++k) values_[k] = values[k * view.column_stride];
        } else {
          std::ranges::fill(values_, 0.0);
          for (const auto& [column, value] : nonzeros(row)) values_[column] = value;
        }
      },
      matrix_);
  return values_.data();
}

bool is_sparse(const MatrixView& matrix) {
  return std::visit([](const auto& view) { return requires { view.offsets; }; }, matrix);
}

Index stored_count(const MatrixView& matrix) {
  return std::visit(
      [](const auto& view) {
        if constexpr (requires { view.offsets; }) {
          return view.offsets[view.rows];
        } else {
          return view.rows * view.columns;
        }
      },
      matrix);
}

void require_finite_row(const MatrixView& matrix, Index row) {
  if (std::visit([&](const auto& view) { return row_is_finite(view, row); }, matrix)) return;
  RowReader reader(matrix);
  for (const auto& [column, value] : reader.nonzeros(row)) {
    require(std::isfinite(value), "Input X contains ", std::isnan(value) ? "NaN" : "infinity",
            " at row ", row, ", column ", column, ".");
  }
}

void require_finite(const MatrixView& matrix, const Team& team) {
  const Index rows = row_count(matrix);
  const Index per_row = mean_row_length(matrix);
  team.for_ranges(rows, 8, 4 + (0.5 * per_row), [&](Index begin, Index end, int) {
    if (std::visit([&](const auto& view) { return run_is_finite(view, begin, end); }, matrix))
      return;
    for (Index row = begin; row < end; ++row) require_finite_row(matrix, row);
  });
}

}  // namespace pyoptim
