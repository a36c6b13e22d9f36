#include "harness.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/echelon.hpp"
#include "linalg/gram_matrix.hpp"
#include "solvers/coordinate/column_solver.hpp"
#include "solvers/coordinate/gram_solver.hpp"

namespace pyoptim::testing {
namespace {

using coordinate::Term;

/// Each column is `likeness` of the one before, and the rest noise.
Table chained_columns(Index rows, Index columns, double likeness) {
  Random random(rows + columns);
  Table table{rows, columns, random_values(rows * columns, random)};
  for (Index k = rows; k < rows * columns; ++k) {
    table.values[k] = (likeness * table.values[k - rows]) + ((1 - likeness) * table.values[k]);
  }
  return table;
}

Table plain_gram(const Table& table) {
  Table gram{table.columns, table.columns};
  for (Index j = 0; j < table.columns; ++j) {
    for (Index i = 0; i <= j; ++i) {
      gram(i, j) = gram(j, i) = dot(table.column(i), table.column(j));
    }
  }
  return gram;
}

FloatBlockSource floats_of(const Table& table, bool turned) {
  return [&table, turned](Interval rows, Interval columns, float* out) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        *out++ = static_cast<float>(turned ? table(j, i) : table(i, j));
      }
    }
  };
}

void float_products_are_near_the_exact_ones() {
  const Team team({});
  for (const Index size : {1, 10, 49, 250}) {
    const Table table = chained_columns(1100, size, 0.3);
    const Table exact = plain_gram(table);
    const Table gram = gram_of_columns(table.rows, size, floats_of(table, false), team);
    const Index first = size / 3;
    const Table later = later_products(size, table.rows, first, floats_of(table, true), team);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < size; ++i) {
        check_near(gram(i, j), exact(i, j), 1e-6 * exact(0, 0));
        if (j >= first && i <= j) check_near(later(i, j - first), exact(i, j), 1e-6 * exact(0, 0));
      }
    }
  }
}

void a_factor_solves_as_it_grows_and_shrinks() {
  const Team team({});
  const Table gram = plain_gram(chained_columns(400, 260, 0.5));
  Cholesky factor;
  std::vector<Index> held;
  Random random(1);
  Index next = 0;
  for (const Index count : {3, 1, 50, 7, 110, 1, 88}) {
    for (Index k = 0; k < count; ++k) held.push_back(next++);
    const auto source = [&](Index j, Index first, double* out) {
      for (Index i = first; i < std::ssize(held); ++i) *out++ = gram(held[i], held[j]);
    };
    check(factor.append(count, source, team));
    factor.remove(count / 2);
    held.erase(held.begin() + (count / 2));
    const std::vector<double> b = random_values(factor.size(), random);
    std::vector<double> x = b;
    factor.solve(x);
    for (Index i = 0; i < factor.size(); ++i) {
      double image = 0;
      for (Index j = 0; j < factor.size(); ++j) image += gram(held[i], held[j]) * x[j];
      check_near(image, b[i], 1e-11);
    }
  }
  check(!factor.factor(std::vector<double>{1, 2, 2, 1}, 2, team));
}

std::vector<Term> mixed_terms(Index count, double l1) {
  std::vector<Term> terms(count, {.l1 = l1, .tolerance = 1e-10});
  for (Index j = 0; j + 3 < count; j += 11) {
    terms[j].l1 = 0;
    terms[j + 1].l2 = 0.1;
    terms[j + 2].lower = 0;
    terms[j + 3].upper = 0.01;
  }
  return terms;
}

/// Checks the conditions of optimality, given the rows' slopes.
void check_optimal(const Table& table, std::span<const double> u, std::span<const Term> terms,
                   std::span<const double> x) {
  for (Index j = 0; j < table.columns; ++j) {
    const Term& term = terms[j];
    const double slope = dot(table.column(j), u) + (term.l2 * x[j]);
    check(x[j] >= term.lower && x[j] <= term.upper);
    if (x[j] < term.upper) check(slope + (x[j] >= 0 ? term.l1 : -term.l1) > -1e-8);
    if (x[j] > term.lower) check(slope + (x[j] > 0 ? term.l1 : -term.l1) < 1e-8);
  }
}

void add_predictions(const Table& table, std::span<const double> x, double intercept,
                     const RowWeights& weights, std::span<double> u) {
  for (Index i = 0; i < table.rows; ++i) {
    double prediction = intercept;
    for (Index j = 0; j < table.columns; ++j) prediction += table(i, j) * x[j];
    u[i] += weights[i] * prediction;
  }
}

void the_gram_solver_ends_soon_on_singular_and_ill_conditioned_matrices() {
  const Team team({});
  for (const Index rows : {40, 300}) {
    for (const double likeness : {0.0, 0.999}) {
      const Table table = chained_columns(rows, 150, likeness);
      Random random(2);
      std::vector<double> u = random_values(rows, random);
      std::vector<double> x(table.columns);
      std::vector<double> gradient(x.size());
      for (Index j = 0; j < table.columns; ++j) gradient[j] = dot(table.column(j), u);
      const std::vector<Term> terms = mixed_terms(table.columns, 1e-3);
      check(minimise_quadratic(plain_gram(table), terms, x, gradient, team, {300}).converged);
      add_predictions(table, x, 0, {{}, rows}, u);
      check_optimal(table, u, terms, x);
    }
  }
}

void the_column_solver_finds_the_weights_and_the_intercept() {
  const Team team({});
  Table table = chained_columns(120, 60, 0.7);
  for (double& value : table.values) value += 0.5;
  const auto columns = columns_of(DenseView<double>{table.values.data(), 120, 60, 1, 120}, team);
  Random random(3);
  std::vector<double> h = random_values(table.rows, random);
  for (double& weight : h) weight += 1.5;
  const RowWeights weights(h, table.rows);
  const std::vector<Index> set = index_range(0, table.columns);
  const std::vector<Term> terms = mixed_terms(table.columns, 0.2);
  for (const bool intercept : {false, true}) {
    std::vector<ColumnFrame> frames;
    for (const Index j : set) {
      const ColumnFrame frame = columns->frame(j, weights);
      frames.push_back(intercept ? frame : frame.uncentred(weights.total));
    }
    std::vector<double> u = random_values(table.rows, random);
    std::vector<double> found = u;
    std::vector<double> x(table.columns);
    double move = 0;
    check(minimise_by_columns({columns.get(), set, weights, frames, intercept}, terms, x, found,
                              &move, team, {10'000})
              .converged);
    add_predictions(table, x, move, weights, u);
    check_optimal(table, u, terms, x);
    for (Index i = 0; i < table.rows; ++i) check_near(found[i], u[i], 1e-10);
    check_near(intercept ? std::reduce(u.begin(), u.end()) : move, 0, 1e-9);
  }
}

}  // namespace

std::vector<Test> tests() {
  return {
      {"float products are near the exact ones", float_products_are_near_the_exact_ones},
      {"a factor solves as it grows and shrinks", a_factor_solves_as_it_grows_and_shrinks},
      {"the Gram solver ends soon on singular and ill-conditioned matrices",
       the_gram_solver_ends_soon_on_singular_and_ill_conditioned_matrices},
      {"the column solver finds the weights and the intercept",
       the_column_solver_finds_the_weights_and_the_intercept},
  };
}

}  // namespace pyoptim::testing
