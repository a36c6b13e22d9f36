#include "models/least_squares/one_pass.hpp"

namespace pyoptim::least_squares {
namespace {

/// For each column, the median of a few rows. It is exact for a constant column.
Point guess_centres(const MatrixView& matrix) {
  constexpr Index samples = 9;
  Table sample{samples, column_count(matrix)};
  RowReader reader(matrix);
  for (Index k = 0; k < samples; ++k) {
    const double* row = reader.dense(k * (row_count(matrix) - 1) / (samples - 1));
    for (Index j = 0; j < sample.columns; ++j) sample(k, j) = std::isnan(row[j]) ? 0 : row[j];
  }
  Point centres(sample.columns);
  for (Index j = 0; j < sample.columns; ++j) {
    std::ranges::sort(sample.column(j));
    centres[j] = sample(samples / 2, j);
  }
  return centres;
}

/// Of the columns of X, then those of y, then a column of ones.
Table joint_products(const Problem& problem, const Team& team) {
  const Index size = problem.design.columns();
  const Index count = problem.targets.columns();
  const BlockSource source = [&](Interval rows, Interval all, double* out) {
    problem.design.read(rows, {0, size}, out, all.size());
    problem.targets.read(rows, {0, count}, out + size, all.size());
    for (Index i = 0; i < rows.size(); ++i) {
      out[(i * all.size()) + size + count] = problem.design.weighted_rows().root(rows.begin + i);
    }
  };
  return gram_of_columns(problem.design.rows(), size + count + 1, source, team);
}

}  // namespace

std::optional<Problem> pose_in_one_pass(const MatrixView& matrix, const DenseView<double>& targets,
                                        const WeightedRows& rows,
                                        const LeastSquaresOptions& options, const Team& team) {
  constexpr Index fewest_entries = 100'000;
  constexpr Index most_targets = 8;
  if (is_sparse(matrix) || stored_count(matrix) < fewest_entries ||
      targets.columns > most_targets || rows.count() < row_count(matrix) ||
      rows.count() <= column_count(matrix)) {
    return std::nullopt;
  }
  const auto guessed = [&](const MatrixView& view) {
    return Design(view, rows,
                  options.fit_intercept ? guess_centres(view) : Point(column_count(view)));
  };
  Problem problem{guessed(matrix), guessed(targets), options};
  const Table raw = joint_products(problem, team);
  const Index size = raw.rows - 1;
  Point means(size);
  Point squares(size);
  for (Index j = 0; j < size; ++j) {
    means[j] = options.fit_intercept ? raw(j, size) : 0;
    squares[j] = raw(j, j);
  }
  Point scales;
  for (Design* design : {&problem.design, &problem.targets}) {
    const auto own = [&](const Point& all) {
      return std::span(all).subspan(scales.size(), design->columns());
    };
    if (!design->adopt(own(means), own(squares), team)) return std::nullopt;
    append(scales, design->scales);
  }
  Products& products = problem.products.emplace(Table(size, size));
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) {
      products.gram(i, j) = (raw(i, j) - (means[i] * means[j])) * scales[i] * scales[j];
    }
    if (squares[j] > 0) {
      products.cancellation =
          std::max(products.cancellation, squares[j] / (squares[j] - (means[j] * means[j])));
    }
  }
  return problem;
}

}  // namespace pyoptim::least_squares
