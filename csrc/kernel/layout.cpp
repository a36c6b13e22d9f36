#include "kernel/layout.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/errors.hpp"

namespace pyoptim {
namespace {

// A sparse product loads a vector for each multiplication, where a dense one shares its loads.
constexpr double sparse_density = 0.25;
// Up to this width, every column of a sparse row counts as common.
constexpr Index narrow_width = 512;
constexpr Index most_common_columns = 1024;

/// A common column costs a vector for every few values, and a rare one a step for each match.
double common_frequency() { return 0.53 / static_cast<double>(simd::routines<float>().lanes); }

}  // namespace

Layout::Layout(Index width, const ColumnSample& sample, const KernelFunction& function)
    : function_(function), width_(width), depth_(width_) {
  constexpr Index widest = std::numeric_limits<std::uint32_t>::max();
  require(width_ <= widest, "X has ", width_, " columns; the limit is ", widest, ".");
  std::vector<Element> frequencies;
  frequencies.reserve(sample.columns.size());
  centre_.reserve(function.centred ? sample.columns.size() : 0);
  for (const SampledColumn& column : sample.columns) {
    if (function.centred && column.median != 0) centre_.push_back({column.column, column.median});
    const Index stored = function.centred ? column.off_median : column.nonzeros;
    frequencies.push_back(
        {column.column, static_cast<double>(stored) / static_cast<double>(sample.rows)});
    common_per_row_ += frequencies.back().value;
  }
  sparse_ = width_ >= 16 && common_per_row_ < sparse_density * static_cast<double>(width_);
  if (!sparse_ || width_ <= narrow_width) {
    dense_centre_.resize(width_);
    for (const auto& [column, median] : centre_) dense_centre_[column] = median;
  } else {
    const double least = std::max(common_frequency(), 1.5 / static_cast<double>(sample.rows));
    std::erase_if(frequencies, [&](const Element& column) { return column.value < least; });
    choose_common_columns(std::move(frequencies));
  }
}

void Layout::choose_common_columns(std::vector<Element> frequencies) {
  std::ranges::stable_sort(frequencies, std::greater(), &Element::value);
  depth_ = std::min({std::ssize(frequencies), most_common_columns, width_ - 1});
  frequencies.resize(depth_);
  std::ranges::sort(frequencies, {}, &Element::column);
  slots_.resize(std::bit_ceil(static_cast<std::size_t>((8 * depth_) + 1)));
  rare_per_row_ = common_per_row_;
  std::int32_t place = 0;
  for (const auto& [column, frequency] : frequencies) {
    slots_[find(column)] = {static_cast<std::uint32_t>(column), place++};
    rare_per_row_ -= frequency;
  }
  common_per_row_ -= rare_per_row_;
}

double Layout::cycles_per_value(Index lanes) const {
  constexpr double curve_cycles = 8;
  const double term_cycles = function_.shape.measure == simd::Measure::product ? 0.5 : 1;
  const double terms = sparse_ ? 2 * common_per_row_ : static_cast<double>(width_);
  return (((terms * term_cycles) + curve_cycles) / static_cast<double>(lanes)) +
         (rare_per_row_ / 32);
}

std::vector<double> centre_products(const MatrixView& data, Indices rows, const Layout& layout) {
  const std::vector<Element>& centre = layout.centre();
  std::vector<double> products(rows.size());
  RowReader reader(data);
  const auto& simd = simd::routines<double>();
  for (Index i = 0; i < std::ssize(rows) && !centre.empty(); ++i) {
    if (!layout.sparse()) {
      const double* whole = layout.dense_centre();
      products[i] = simd.dot_row(reader.dense(rows[i]), whole, whole, layout.width());
      continue;
    }
    auto shift = centre.begin();
    for_each_centred(reader.nonzeros(rows[i]), centre, [&](Index column, double value) {
      while (shift != centre.end() && shift->column < column) ++shift;
      if (shift != centre.end() && shift->column == column) products[i] += value * shift->value;
    });
  }
  return products;
}

}  // namespace pyoptim
