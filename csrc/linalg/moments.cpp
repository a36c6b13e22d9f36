#include "linalg/moments.hpp"

#include "base/errors.hpp"
#include "linalg/sparse_products.hpp"

namespace pyoptim {
namespace {

/// Turns the sums of x - origin and of its square into moments. An empty origin is zero.
void conclude(Moments& moments, const Point& origin) {
  const double share = 1 / moments.count;
  for (Index j = 0; j < std::ssize(moments.means); ++j) {
    const double shift = moments.means[j] * share;
    moments.means[j] = origin.empty() ? shift : origin[j] + shift;
    moments.variances[j] = std::max((moments.variances[j] * share) - (shift * shift), 0.0);
  }
}

/// Sums are taken about one of the column's own values, so that a large mean cancels nothing.
/// Sparse rows cost all their columns.
Moments about_first_row(const Rows& rows, std::span<const double> weights, double count,
                        const Team& team) {
  const Index columns = rows.columns();
  Index first = 0;
  while (!weights.empty() && weights[first] == 0) ++first;
  Point origin(columns);
  rows.add(first, 1, origin.data());
  const Point totals = rows.sum_over(2 * columns, team, [&](Index begin, Index end, double* out) {
    RowReader reader(rows.view());
    for (Index row = begin; row < end; ++row) {
      if (!weights.empty() && weights[row] == 0) continue;
      const auto add = [&](const auto* values) {
        rows.routines(values).add_moments(values, origin.data(), columns, out, out + columns);
      };
      if (const auto* floats = contiguous_row<float>(rows.view(), row)) {
        add(floats);
      } else {
        add(reader.dense(row));
      }
    }
  });
  Moments moments{
      count, {totals.begin(), totals.begin() + columns}, {totals.begin() + columns, totals.end()}};
  conclude(moments, origin);
  return moments;
}

/// About zero, but for the nearly full columns whose mean is far beyond their spread.
Moments sparse_moments(const Rows& rows, std::span<const double> weights, double count,
                       const Team& team) {
  const Index columns = rows.columns();
  // A column's two sums lie together, so an entry costs one trip to memory.
  const Point totals = rows.sum_over(2 * columns, team, [&](Index begin, Index end, double* out) {
    for (Index row = begin; row < end; ++row) {
      if (!weights.empty() && weights[row] == 0) continue;
      rows.for_entries(row, [out](Index j, double value) {
        const DoublePair sums = pair_at(out + (2 * j)) + DoublePair{value, value * value};
        out[2 * j] = sums[0];
        out[(2 * j) + 1] = sums[1];
      });
    }
  });
  Moments moments{count, Point(columns), Point(columns)};
  for (Index j = 0; j < columns; ++j) {
    moments.means[j] = totals[2 * j];
    moments.variances[j] = totals[(2 * j) + 1];
  }
  conclude(moments, {});
  const auto offset = positions_where(columns, [&](Index j) {
    return moments.means[j] * moments.means[j] > 16 * moments.variances[j];
  });
  if (offset.empty()) return moments;
  const Moments careful = about_first_row(rows.with_columns(offset, team), weights, count, team);
  for (Index k = 0; k < std::ssize(offset); ++k) {
    moments.means[offset[k]] = careful.means[k];
    moments.variances[offset[k]] = careful.variances[k];
  }
  return moments;
}

}  // namespace

Moments column_moments(const Rows& rows, std::span<const double> weights, const Team& team) {
  const auto count = static_cast<double>(rows.count() - std::ranges::count(weights, 0.0));
  if (count == 0) return {0, Point(rows.columns()), Point(rows.columns())};
  Moments moments = (rows.sparse() ? sparse_moments : about_first_row)(rows, weights, count, team);
  const double largest = largest_magnitude(moments.means);
  require(all_finite(moments.variances.data(), rows.columns()) && largest * largest < infinity,
          "The squares of the data overflow. Scale it down.");
  return moments;
}

void require_no_underflow(const Moments& moments, Indices names) {
  for (Index j = 0; j < std::ssize(moments.means); ++j) {
    const double mean = moments.means[j];
    require(mean == 0 || (mean * mean) + moments.variances[j] > 1e-300, "The squares of column ",
            name_of(names, j), " underflow. Scale it up, or add an L2 penalty.");
  }
}

void merge_into(Moments& total, const Moments& part) {
  if (total.count == 0) {
    total = part;
    return;
  }
  total.count += part.count;
  const double share = part.count / total.count;
  for (Index j = 0; j < std::ssize(total.means); ++j) {
    merge_column(total.means[j], total.variances[j], share, part.means[j], part.variances[j]);
  }
}

}  // namespace pyoptim
