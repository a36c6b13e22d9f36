#include "harness.hpp"
#include "linalg/echelon.hpp"
#include "linalg/gram_matrix.hpp"
#include "pyoptim/least_squares.hpp"

namespace pyoptim::testing {
namespace {

Table random_table(Index rows, Index columns) {
  Random random(rows);
  return {rows, columns, random_values(rows * columns, random)};
}

DenseView<double> view_of(const Table& table) {
  return {table.values.data(), table.rows, table.columns, 1, table.rows};
}

/// Checks that the columns of `found` have the dot products of those of `wanted`, in this order.
void check_same_gram(const Table& found, const Table& wanted, Indices order) {
  for (Index i = 0; i < found.columns; ++i) {
    for (Index j = 0; j <= i; ++j) {
      check_near(dot(found.column(i), found.column(j)),
                 dot(wanted.column(order[i]), wanted.column(order[j])), 1e-10);
    }
  }
}

Table gram_of(const Table& table, bool transposed, const Team& team) {
  const auto source = [&](Interval rows, Interval columns, double* out) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        *out++ = transposed ? table(j, i) : table(i, j);
      }
    }
  };
  return transposed ? gram_of_rows(table.columns, table.rows, source, team)
                    : gram_of_columns(table.rows, table.columns, source, team);
}

void gram_matrices_hold_every_dot_product() {
  const Team team({});
  for (const Index size : {1, 17, 97, 400}) {
    const Table table = random_table(503, size);
    for (const bool transposed : {false, true}) {
      const Table gram = gram_of(table, transposed, team);
      for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j < size; ++j) {
          check_near(gram(i, j), dot(table.column(i), table.column(j)), 1e-11);
        }
      }
    }
  }
}

void factors_keep_the_gram_matrix_and_find_the_rank() {
  const Team team({});
  Table table = random_table(200, 130);
  for (Index i = 0; i < table.rows; ++i) table(i, 5) = table(i, 70) - (2 * table(i, 129));
  const std::vector<double> noise(table.columns, 1e-9);
  for (const Echelon& factor : {
           pivoted_qr(table, noise, team),
           pivoted_cholesky(gram_of(table, false, team), noise, team),
       }) {
    check(factor.rank() == 129);
    check_same_gram(factor.upper, table, factor.order);
  }
  Table triangle = table;
  triangularise(triangle, team);
  check_same_gram(triangle.block(130, 0, 130), table, index_range(0, 130));
}

void a_fit_reproduces_targets_that_it_can() {
  for (const auto& [rows, columns] : {std::pair{900, 21}, std::pair{21, 900}}) {
    const Table matrix = random_table(rows, columns);
    Table targets(rows, 1);
    for (Index i = 0; i < rows; ++i) targets(i, 0) = 4 + matrix(i, 0) - (2 * matrix(i, 20));
    const LeastSquaresFit fit = fit_least_squares(view_of(matrix), view_of(targets), {}, {});
    check(fit.summary.status == Status::converged && fit.rank == (rows > columns ? 21 : 20));
    std::vector<double> fitted(rows);
    linear_scores(view_of(matrix), fit.coefficients, fit.intercepts, fitted);
    for (Index i = 0; i < rows; ++i) check_near(fitted[i], targets(i, 0), 1e-13);
  }
}

void mismatched_arguments_are_refused() {
  const Table table = random_table(3, 2);
  const auto view = view_of(table);
  std::vector<double> two{1, 1};
  check_refused([&] { fit_least_squares(view, view_of(Table(2, 1)), {}, {}); }, "2 targets for 3");
  check_refused([&] { fit_least_squares(view, view, two, {}); }, "2 weights for 3");
  check_refused([&] { fit_least_squares(view, view, {{1, -1, 1}}, {}); }, "row 1 has -1");
  check_refused([&] { linear_scores(view, two, two, two); }, "2 coefficients");
}

}  // namespace

std::vector<Test> tests() {
  return {
      {"Gram matrices hold every dot product", gram_matrices_hold_every_dot_product},
      {"factors keep the Gram matrix", factors_keep_the_gram_matrix_and_find_the_rank},
      {"a fit reproduces targets that it can", a_fit_reproduces_targets_that_it_can},
      {"mismatched arguments are refused", mismatched_arguments_are_refused},
  };
}

}  // namespace pyoptim::testing
