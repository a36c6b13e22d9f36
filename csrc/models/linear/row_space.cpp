#include "models/linear/row_space.hpp"

#include "linalg/gram_matrix.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/iterate.hpp"

namespace pyoptim::linear {
namespace {

bool suits(const Problem& problem, const RowLosses& losses) {
  const ModelShape shape = losses.shape();
  const auto ridge = std::span(problem.l2).first(shape.columns * shape.outputs);
  const Index affordable = shape.outputs > 1 ? 2000 : 1000;
  return !losses.rows().sparse() && 3 * losses.count() <= shape.columns &&
         losses.count() <= affordable && ridge[0] > 0 &&
         std::ranges::count(ridge, ridge[0]) == std::ssize(ridge);
}

/// Of the centred members, in float32. False if they are out of its range.
bool factor_products(const RowLosses& losses, Cholesky& factor) {
  const Rows& rows = losses.rows();
  const Point centre = losses.centre().empty() ? Point(rows.columns()) : losses.centre();
  const auto source = [&](Interval members, Interval columns, float* out) {
    for (Index i = members.begin; i < members.end; ++i, out += columns.size()) {
      rows.read_dense(losses.members()[i], columns.begin, columns.size(), &centre[columns.begin], 1,
                      out);
    }
  };
  Table products = later_products<float>(losses.count(), rows.columns(), 0, source, losses.team());
  mirror_upper(products);
  for (Index i = 0; i < products.rows; ++i) {
    if (!std::isfinite(products(i, i)) || products(i, i) < 1e-25) return false;
    products(i, i) *= 1 + 1e-6;  // centred rows are dependent
  }
  return factor.factor(products.values, products.rows, losses.team());
}

}  // namespace

Point solve_in_row_space(const Problem& problem, const Point& x, const Course& course) {
  constexpr int most_steps = 100;
  RowLosses& wide = *problem.sum->local();
  Cholesky factor;
  if (!suits(problem, wide) || !factor_products(wide, factor)) return {};
  const auto [columns, outputs, intercept] = wide.shape();
  const Index count = wide.count();
  const Table lower = factor.lower();
  const Rows rows(DenseView<double>{lower.values.data(), count, count, 1, count}, course.team());
  RowLosses square(rows, index_range(0, count), wide.terms(), intercept, {}, course.team());

  const auto narrowed = [&](const Point& all, double fill) {
    Point few(count * outputs, fill);
    few.insert(few.end(), all.begin() + (columns * outputs), all.end());
    return few;
  };
  const Point ridge = narrowed(problem.l2, problem.l2[0]);
  const Point start = narrowed(x, 0);
  newton::Directions directions(ridge, {&course.team(), &course.monitor()});
  newton::Iterate iterate(square, directions, start, square.move_to(start));
  const double accuracy = std::max(course.tolerance() * course.tolerance(), 1e-13);
  for (int step = 0; step < most_steps && !course.monitor().out_of_time(); ++step) {
    iterate.step();
    if (iterate.excess() <= accuracy * iterate.value()) break;
  }

  // The weights are X'a, for the a that gives the same predictions.
  Point amounts(count * outputs);
  Point own(count);
  for (Index k = 0; k < outputs; ++k) {
    const double offset = intercept ? iterate.x()[(count * outputs) + k] : 0;
    for (Index i = 0; i < count; ++i) own[i] = square.predictions()[(i * outputs) + k] - offset;
    factor.solve(own);
    for (Index i = 0; i < count; ++i) amounts[(i * outputs) + k] = own[i];
  }
  Point found = wide.gradient_for(amounts);
  std::copy(iterate.x().begin() + (count * outputs), iterate.x().end(),
            found.begin() + (columns * outputs));
  return found;
}

}  // namespace pyoptim::linear
