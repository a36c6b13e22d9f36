#include "linalg/moments.hpp"

#include "base/errors.hpp"

namespace pyoptim {

Moments column_moments(const Rows& rows, std::span<const double> weights, const Team& team) {
  const Index columns = rows.columns();
  const auto counted = [&](Index row) { return weights.empty() || weights[row] > 0; };
  // Sums are taken about one of the rows, so that a large mean cancels nothing.
  Point origin(columns);
  Index first = 0;
  while (first + 1 < rows.count() && !counted(first)) ++first;
  rows.add(first, 1, origin.data());
  const Point totals =
      rows.sum_over((3 * columns) + 1, team, [&](Index begin, Index end, double* out) {
        for (Index row = begin; row < end; ++row) {
          if (!counted(row)) continue;
          rows.add_moments(row, origin.data(), out, out + columns, out + (2 * columns));
          ++out[3 * columns];
        }
      });
  Moments moments{totals.back(), Point(columns), Point(columns)};
  if (moments.count == 0) return moments;
  for (Index j = 0; j < columns; ++j) {
    const double absent = rows.sparse() ? moments.count - totals[(2 * columns) + j] : 0;
    const double shift = (totals[j] - (absent * origin[j])) / moments.count;
    const double square = (totals[columns + j] + (absent * origin[j] * origin[j])) / moments.count;
    moments.means[j] = origin[j] + shift;
    moments.variances[j] = std::max(square - (shift * shift), 0.0);
    if (!std::isfinite(square + (moments.means[j] * moments.means[j]))) {
      refuse("The squares of column ", j, " overflow. Scale the data down.");
    }
  }
  return moments;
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
