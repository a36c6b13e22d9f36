#include "linalg/moments.hpp"

#include "base/errors.hpp"

namespace pyoptim {
namespace {

/// Sums are taken about one of the column's own values, so that a large mean cancels nothing.
struct ColumnSums {
  double origin = 0;
  double sum = 0;
  double squares = 0;
  double count = 0;
};

std::vector<ColumnSums> dense_sums(const Rows& rows, std::span<const double> weights,
                                   const Team& team) {
  const Index columns = rows.columns();
  Index first = 0;
  while (!weights.empty() && weights[first] == 0) ++first;
  Point origin(columns);
  rows.add(first, 1, origin.data());
  const Point totals =
      rows.sum_over((2 * columns) + 1, team, [&](Index begin, Index end, double* out) {
        for (Index row = begin; row < end; ++row) {
          if (!weights.empty() && weights[row] == 0) continue;
          rows.add_dense_moments(row, origin.data(), out, out + columns);
          ++out[2 * columns];
        }
      });
  std::vector<ColumnSums> sums(columns);
  for (Index j = 0; j < columns; ++j)
    sums[j] = {origin[j], totals[j], totals[columns + j], totals.back()};
  return sums;
}

/// Over the stored entries. A column's sums lie together, so an entry costs one trip to memory.
std::vector<ColumnSums> sparse_sums(const Rows& rows, std::span<const double> weights,
                                    const Team& team) {
  std::vector<ColumnSums> sums(rows.columns());
  bool started = false;
  for (Index row = 0; row < rows.count(); ++row) {
    if (row % 256 == 0) team.poll();
    if (!weights.empty() && weights[row] == 0) continue;
    if (!started) rows.for_entries(row, [&](Index j, double value) { sums[j].origin = value; });
    started = true;
    rows.for_entries(row, [&](Index j, double value) {
      ColumnSums& column = sums[j];
      const double offset = value - column.origin;
      column.sum += offset;
      column.squares += offset * offset;
      ++column.count;
    });
  }
  return sums;
}

}  // namespace

Moments column_moments(const Rows& rows, std::span<const double> weights, const Team& team) {
  const auto count = static_cast<double>(rows.count() - std::ranges::count(weights, 0.0));
  Moments moments{count, Point(rows.columns()), Point(rows.columns())};
  if (count == 0) return moments;
  const auto sums =
      rows.sparse() ? sparse_sums(rows, weights, team) : dense_sums(rows, weights, team);
  for (Index j = 0; j < rows.columns(); ++j) {
    const auto& [origin, sum, squares, stored] = sums[j];
    const double shift = (sum - ((count - stored) * origin)) / count;
    const double square = (squares + ((count - stored) * origin * origin)) / count;
    moments.means[j] = origin + shift;
    moments.variances[j] = std::max(square - (shift * shift), 0.0);
    if (!std::isfinite(square + (moments.means[j] * moments.means[j]))) {
      refuse("The squares of the data overflow. Scale it down.");
    }
  }
  return moments;
}

void require_no_underflow(const Moments& moments) {
  for (Index j = 0; j < std::ssize(moments.means); ++j) {
    const double mean = moments.means[j];
    require(mean == 0 || (mean * mean) + moments.variances[j] > 1e-300, "The squares of column ", j,
            " underflow. Scale it up, or add an L2 penalty.");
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
    const double gap = part.means[j] - total.means[j];
    total.means[j] += share * gap;
    total.variances[j] =
        ((1 - share) * (total.variances[j] + (share * gap * gap))) + (share * part.variances[j]);
  }
}

}  // namespace pyoptim
