// A dense working matrix that costs nothing to include.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Stored by columns. It starts as zeros.
struct Table {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values;

  Table() = default;
  Table(Index height, Index width) : rows(height), columns(width), values(height * width) {}
  Table(Index height, Index width, std::vector<double> entries)
      : rows(height), columns(width), values(std::move(entries)) {}

  double& operator()(Index i, Index j) { return values[(j * rows) + i]; }
  double operator()(Index i, Index j) const { return values[(j * rows) + i]; }
  std::span<double> column(Index j) { return std::span(values).subspan(j * rows, rows); }
  [[nodiscard]] std::span<const double> column(Index j) const {
    return std::span(values).subspan(j * rows, rows);
  }

  /// A copy of the first `height` rows of `width` columns.
  [[nodiscard]] Table block(Index height, Index first_column, Index width) const {
    Table part{height, width};
    for (Index j = 0; j < width; ++j) {
      std::ranges::copy(column(first_column + j).first(height), part.column(j).begin());
    }
    return part;
  }
};

}  // namespace pyoptim
