// Non-owning views of the caller's data.
#pragma once

#include <concepts>
#include <cstdint>
#include <variant>

namespace pyoptim {

using Index = std::int64_t;

/// Element (i, j) is `data[i * row_stride + j * column_stride]`.
template <class T>
struct DenseView {
  const T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = columns;
  Index column_stride = 1;
};

/// Compressed sparse rows. A row's entries may come in any order, and repeated ones add up.
template <class T, class Column>
struct CsrView {
  const T* values = nullptr;
  const Column* indices = nullptr;
  const Index* offsets = nullptr;  ///< `rows + 1` of them
  Index rows = 0;
  Index columns = 0;
};

using MatrixView = std::variant<DenseView<double>, DenseView<float>, CsrView<double, std::int32_t>,
                                CsrView<double, std::int64_t>, CsrView<float, std::int32_t>,
                                CsrView<float, std::int64_t>>;

inline Index row_count(const MatrixView& matrix) {
  return std::visit([](const auto& view) { return view.rows; }, matrix);
}

inline Index column_count(const MatrixView& matrix) {
  return std::visit([](const auto& view) { return view.columns; }, matrix);
}

/// Compressed sparse columns, under the same rules.
template <class T, class Row>
struct CscView {
  const T* values = nullptr;
  const Row* indices = nullptr;
  const Index* offsets = nullptr;  ///< `columns + 1` of them
  Index rows = 0;
  Index columns = 0;
};

/// What the solvers that can work by columns take: any of the views above.
struct DataView {
  MatrixView matrix;
  /// Whether the rows of `matrix` are the columns of the data.
  bool transposed = false;

  DataView() = default;
  // NOLINTBEGIN(*-explicit-constructor): every view is a DataView
  template <std::convertible_to<MatrixView> View>
  DataView(const View& view) : matrix(view) {}
  template <class T, class Row>
  DataView(const CscView<T, Row>& view)
      : matrix(CsrView<T, Row>{view.values, view.indices, view.offsets, view.columns, view.rows}),
        transposed(true) {}
  // NOLINTEND(*-explicit-constructor)

  [[nodiscard]] Index rows() const { return transposed ? column_count(matrix) : row_count(matrix); }
  [[nodiscard]] Index columns() const {
    return transposed ? row_count(matrix) : column_count(matrix);
  }
};

}  // namespace pyoptim
