#include "kernel/scaled_gamma.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

simd::Powers row_moments(const MatrixView& data, RowReader& reader, Index row, double shift) {
  const Index width = column_count(data);
  if (is_sparse(data)) {
    const auto elements = reader.nonzeros(row);
    const auto zeros = static_cast<double>(width - std::ssize(elements));
    simd::Powers moments{-zeros * shift, zeros * shift * shift};
    for (const auto& [column, value] : elements) {
      moments.first += value - shift;
      moments.second += (value - shift) * (value - shift);
    }
    return moments;
  }
  return simd::routines<double>().column_powers(reader.dense(row), shift, nullptr, width);
}

Index swamping_column(const ColumnSample& sample, double gamma) {
  constexpr double negligible = 1e-10;
  if (sample.columns.size() < 2) return -1;
  const auto largest = std::ranges::max_element(sample.columns, {}, [](const auto& column) {
    return (column.mean * column.mean) + column.variance;
  });
  double others = 0;
  for (const SampledColumn& column : sample.columns) {
    if (column.column != largest->column && column.off_median > 0) others += column.variance;
  }
  return others > 0 && gamma * others < negligible ? largest->column : -1;
}

}  // namespace

EntrySums sum_entries(const MatrixView& data, std::span<const double> weights,
                      const ColumnSample& sample, const Team& team) {
  const auto width = static_cast<double>(column_count(data));
  // Moments about an entry near the mean lose nothing to a large offset, and are exactly zero
  // for constant data.
  const bool offset = static_cast<double>(sample.columns.size()) == width;
  const double shift = offset ? sample.columns[sample.columns.size() / 2].median : 0;
  std::vector<simd::Powers> by_row(row_count(data));
  const Index per_row = mean_row_length(data);
  team.for_ranges(row_count(data), 8, static_cast<double>(20 + per_row),
                  [&](Index begin, Index end, int) {
                    RowReader reader(data);
                    for (Index row = begin; row < end; ++row)
                      by_row[row] = row_moments(data, reader, row, shift);
                  });
  EntrySums total;
  for (Index row = 0; row < row_count(data); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    if (!(weight > 0)) continue;
    require(std::isfinite(weight), "Weights must be finite; got ", weight, ".");
    total.first += weight * by_row[row].first;
    total.second += weight * by_row[row].second;
    total.entries += weight * width;
  }
  return total;
}

ScaledGamma gamma_of(const EntrySums& total, const ColumnSample& sample, Index columns) {
  const auto width = static_cast<double>(columns);
  const double mean = total.first / total.entries;
  const double variance = (total.second / total.entries) - (mean * mean);
  require(std::isfinite(variance), "The variance of X overflows, so gamma='scale' has no value. ",
          "Scale the data.");
  const double gamma = variance > 0 ? 1 / (width * variance) : 1;
  const bool varies = std::ranges::any_of(sample.columns, &SampledColumn::off_median);
  require(std::isfinite(gamma) && (variance > 0 || !varies),
          "The variance of X underflows, so gamma='scale' has no value. ", "Scale the data.");
  return {gamma, swamping_column(sample, gamma)};
}

ScaledGamma scaled_gamma(const MatrixView& data, std::span<const double> weights,
                         const Control& control) {
  require(weights.empty() || std::ssize(weights) == row_count(data), "There are ", weights.size(),
          " weights for ", row_count(data), " rows.");
  std::vector<Index> rows = index_range(0, row_count(data));
  if (!weights.empty()) std::erase_if(rows, [&](Index row) { return !(weights[row] > 0); });
  if (rows.empty() || column_count(data) == 0) return {};
  const Team team(control);
  require_finite(data, team);
  const ColumnSample sample = sample_columns(data, rows);
  return gamma_of(sum_entries(data, weights, sample, team), sample, column_count(data));
}

}  // namespace pyoptim
