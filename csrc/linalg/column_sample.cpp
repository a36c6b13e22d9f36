#include "linalg/column_sample.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/random.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/table.hpp"

namespace pyoptim {
namespace {

constexpr Index fewest_rows = 7;

/// It reorders them. The fewest that a sample has are sorted without branches.
double median_of(std::span<double> values) {
  const Index count = std::ssize(values);
  if (count != fewest_rows) {
    std::ranges::nth_element(values, values.begin() + (count / 2));
    return values[count / 2];
  }
  std::array<double, fewest_rows> sorted{};
  for (Index size = 0; size < fewest_rows; ++size) {
    double carried = values[size];
    for (Index k = 0; k < size; ++k) {
      const double larger = std::max(sorted[k], carried);
      sorted[k] = std::min(sorted[k], carried);  // the opposite test, or GCC would branch on it
      carried = larger;
    }
    sorted[size] = carried;
  }
  return sorted[fewest_rows / 2];
}

/// `values` holds the column's non-zeros, and all its zeros too unless those are most of it.
[[gnu::always_inline]] inline SampledColumn describe(Index column, std::span<double> values,
                                                     Index rows) {
  const Index nonzeros = std::ssize(values) - std::ranges::count(values, 0.0);
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(rows);
  double squares = static_cast<double>(rows - std::ssize(values)) * mean * mean;
  for (const double value : values) squares += (value - mean) * (value - mean);
  SampledColumn described{column, 0, mean, squares / static_cast<double>(rows), nonzeros, nonzeros};
  if (2 * nonzeros > rows) {
    described.median = median_of(values);
    described.off_median = rows - std::ranges::count(values, described.median);
  }
  return described;
}

/// A stable sort by column, in time linear in the entries however wide the matrix is.
void sort_by_column(std::vector<Element>& elements, Index width) {
  constexpr Index radix = 1024;
  std::vector<Element> sorted(elements.size());
  for (Index unit = 1; unit < width; unit *= radix) {
    const int shift = std::countr_zero(static_cast<std::uint64_t>(unit));
    const auto digit = [&](const Element& element) { return (element.column >> shift) % radix; };
    std::vector<Index> starts(radix + 1);
    for (const Element& element : elements) ++starts[digit(element) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Element& element : elements) sorted[starts[digit(element)]++] = element;
    elements.swap(sorted);
  }
}

ColumnSample draw(const MatrixView& matrix, Indices rows, Index count) {
  const Index available = std::ssize(rows);
  ColumnSample sample;
  sample.rows = count;
  RowReader reader(matrix);
  Random random(0);  // a fixed stride could fall in step with a pattern in the rows
  std::vector<Element> elements;
  const Index width = column_count(matrix);
  Table dense{count, is_sparse(matrix) ? 0 : width};
  for (Index k = 0; k < sample.rows; ++k) {
    const Index begin = k * available / sample.rows;
    const Index end = (k + 1) * available / sample.rows;
    const Index row = rows[begin + random.below(end - begin)];
    if (is_sparse(matrix)) {
      const auto stored = reader.nonzeros(row);
      elements.insert(elements.end(), stored.begin(), stored.end());
      continue;
    }
    const double* line = reader.dense(row);
    for (Index j = 0; j < width; ++j) dense(k, j) = line[j];
  }
  std::vector<double> values;
  sample.columns.reserve(dense.columns);
  for (Index j = 0; j < dense.columns; ++j) {
    // With the length known, the loops of the shortest sample unroll.
    const SampledColumn described = count == fewest_rows
                                        ? describe(j, {&dense(0, j), fewest_rows}, fewest_rows)
                                        : describe(j, dense.column(j), count);
    if (described.nonzeros > 0) sample.columns.push_back(described);
  }
  if (!elements.empty()) sort_by_column(elements, width);
  for (auto next = elements.begin(); next != elements.end();) {
    const Index column = next->column;
    values.clear();
    for (; next != elements.end() && next->column == column; ++next) values.push_back(next->value);
    if (2 * std::ssize(values) > count) values.resize(count);
    sample.columns.push_back(describe(column, values, sample.rows));
  }
  return sample;
}

}  // namespace

ColumnSample sample_columns(const MatrixView& matrix, Indices rows) {
  const Index available = std::ssize(rows);
  return draw(matrix, rows,
              std::min(available, std::clamp<Index>(available / 32, fewest_rows, 127)));
}

ColumnSample describe_columns(const MatrixView& sample) {
  return draw(sample, index_range(0, row_count(sample)), row_count(sample));
}

}  // namespace pyoptim
