// How the rows of one data set are stored for the tiles.
#pragma once

#include <cstdint>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/random.hpp"
#include "kernel/function.hpp"
#include "linalg/column_sample.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {

/// Decided by the values, not by the caller's storage. The centre is each column's median, which
/// removes an offset, leaves sparse columns sparse, and makes scaled indicator columns sparse
/// again.
class Layout {
 public:
  Layout(const MatrixView& data, Indices rows, const KernelFunction& function)
      : Layout(column_count(data), sample_columns(data, rows), function) {}
  Layout(Index width, const ColumnSample& sample, const KernelFunction& function);

  [[nodiscard]] const KernelFunction& function() const { return function_; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] bool sparse() const { return sparse_; }

  /// The non-zero part of the centre, by column.
  [[nodiscard]] const std::vector<Element>& centre() const { return centre_; }
  /// All of it, or null for very wide sparse data.
  [[nodiscard]] const double* dense_centre() const {
    return dense_centre_.empty() ? nullptr : dense_centre_.data();
  }

  /// The columns that go into panels: all of them, or the common ones of sparse rows.
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] bool has_rare_columns() const { return depth_ < width_; }
  /// The place of a column in the panels, or -1 for a rare one.
  [[nodiscard]] Index slot(Index column) const {
    return has_rare_columns() ? slots_[find(column)].place : column;
  }

  /// A rough cost of one kernel value with vectors of that many lanes.
  [[nodiscard]] double cycles_per_value(Index lanes) const;

 private:
  struct Slot {
    std::uint32_t column = 0;
    std::int32_t place = -1;
  };

  /// Where the table has that column, or would put it.
  [[nodiscard]] std::size_t find(Index column) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t probe = scramble(column) & mask;
    while (slots_[probe].place >= 0 && slots_[probe].column != column) probe = (probe + 1) & mask;
    return probe;
  }

  void choose_common_columns(std::vector<Element> frequencies);

  KernelFunction function_;
  Index width_;
  Index depth_;
  bool sparse_ = false;
  double common_per_row_ = 0;
  double rare_per_row_ = 0;
  std::vector<Element> centre_;
  std::vector<double> dense_centre_;
  std::vector<Slot> slots_;  // a hash table of the common columns
};

/// Calls `visit(column, value)` in column order for the non-zeros of `row - centre`.
template <class Visit>
void for_each_centred(std::span<const Element> row, std::span<const Element> centre,
                      const Visit& visit) {
  auto shift = centre.begin();
  for (auto [column, value] : row) {
    for (; shift != centre.end() && shift->column < column; ++shift) {
      visit(shift->column, -shift->value);
    }
    if (shift != centre.end() && shift->column == column) value -= (shift++)->value;
    if (value != 0) visit(column, value);
  }
  for (; shift != centre.end(); ++shift) visit(shift->column, -shift->value);
}

/// (row - centre) . centre for each row: what centring takes out of a linear model's intercept.
std::vector<double> centre_products(const MatrixView& data, Indices rows, const Layout& layout);

}  // namespace pyoptim
