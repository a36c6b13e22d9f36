#include <array>
#include <numeric>

#include "harness.hpp"
#include "linalg/moments.hpp"
#include "objective/penalty.hpp"
#include "pyoptim/descent.hpp"
#include "pyoptim/sgd.hpp"

namespace pyoptim::testing {
namespace {

void losses_agree_with_their_derivatives() {
  constexpr double h = 1e-6;
  Random random(0);
  for (int type = 0; type <= static_cast<int>(LossType::modified_huber); ++type) {
    with_loss({static_cast<LossType>(type), 0.7}, [&](const auto& loss) {
      for (const double draw : random_values(200, random)) {
        const double p = 4 * draw;
        const double y = sign(random.uniform() - 0.5);
        check(loss.value(p, y) >= 0);
        check_near(loss.slope(p, y), (loss.value(p + h, y) - loss.value(p - h, y)) / (2 * h), 1e-7);
        check_near(loss.curvature(p, y), (loss.slope(p + h, y) - loss.slope(p - h, y)) / (2 * h),
                   1e-7);
        check(loss.curvature(p, y) <= loss.traits().most_curvature);
      }
    });
  }
}

void the_proximal_point_is_stationary() {
  const std::array lower{-0.3};
  const std::array upper{0.5};
  const Regularizer regularizer({.l1 = 0.2}, {lower, upper});
  Random random(1);
  for (const double x : random_values(200, random)) {
    const double z = regularizer.prox(0, x, 0.5);
    check_near(regularizer.least_slope(0, z, (z - x) / 0.5), 0, 1e-15);
  }
}

/// One matrix, dense and sparse.
struct Twins {
  Twins(Index rows, Index columns, Random& random)
      : values(random_values(rows * columns, random, 0.6)) {
    for (Index k = 0; k < rows * columns; ++k) {
      if (values[k] != 0) {
        stored.push_back(values[k]);
        indices.push_back(k % columns);
      }
      if ((k + 1) % columns == 0) offsets.push_back(std::ssize(stored));
    }
    views = {
        DenseView<double>{values.data(), rows, columns},
        CsrView<double, Index>{stored.data(), indices.data(), offsets.data(), rows, columns},
    };
  }

  Point values;
  Point stored;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};
  std::vector<MatrixView> views;
};

void check_products(const Rows& rows, const double* row, const Frame& frame, const Point& weights) {
  const Index columns = rows.columns();
  const std::array<Index, 1> batch{0};
  const double slope = 0.5;
  Point framed = weights;
  Point plain = weights;
  rows.add_each(batch, &slope, 4, framed.data(), &frame);
  rows.add_each(batch, &slope, 4, plain.data());
  double product = 0;
  double norm = 0;
  for (Index j = 0; j < columns; ++j) {
    const double x = row[j] - frame.centre[j];
    product += x * weights[j];
    norm += frame.gains[j] * x * x;
    check_near(framed[j], weights[j] + (2 * frame.gains[j] * x), 1e-14);
    check_near(plain[j], weights[j] + (2 * row[j]), 1e-14);
  }
  double found = 0;
  rows.dot_each(batch, weights.data(), &found);
  check_near(found, std::inner_product(row, row + columns, weights.begin(), 0.0), 1e-13);
  check_near(rows.dot(0, weights.data(), &frame), product, 1e-13);
  check_near(rows.norms(frame, Team({}))[0], norm, 1e-13);
}

void row_products_of_every_length() {
  Random random(2);
  for (Index columns = 1; columns < 75; ++columns) {
    const Twins matrix(2, columns, random);
    Frame frame{random_values(columns, random), random_values(columns, random, 0.5), {}};
    for (Index j = 0; j < columns; ++j) {
      if (frame.centre[j] != 0) frame.centred.push_back(j);
    }
    for (const MatrixView& view : matrix.views) {
      check_products(Rows(view, Team({})), matrix.values.data(), frame,
                     random_values(columns, random));
    }
  }
}

void merged_moments_survive_a_large_mean() {
  const Team team({});
  const Point values{1e9 + 1, 1e9 + 2, 1e9 + 6, 1e9 + 3, 1e9 + 8};
  Moments moments = column_moments(Rows(DenseView<double>{values.data(), 3, 1}, team), {}, team);
  merge_into(moments,
             column_moments(Rows(DenseView<double>{values.data() + 3, 2, 1}, team), {}, team));
  check_near(moments.means[0], 1e9 + 4, 0);
  check_near(moments.variances[0], 6.8, 1e-12);
}

void every_method_recovers_exact_weights() {
  Random random(3);
  const Twins matrix(80, 9, random);
  const Point truth = random_values(9, random);
  const Point zeros(9);
  Point targets(80);
  linear_scores(matrix.views[0], truth, std::array{0.0}, targets);
  for (const MatrixView& view : matrix.views) {
    const Minimization task{LinearObjective{view, targets, {}, {}, {}}, zeros, {}};
    const SgdFit fit = fit_sgd({view, targets, {}, {}, {}}, {});
    for (const Solution& solution : {
             gradient_descent(task, {}),
             subgradient_descent(task, {}),
             stochastic_descent(task, {}, {.saga = true}),
             coordinate_descent(task, {}),
         }) {
      check(solution.summary.status == Status::converged, solution.summary.message);
      for (Index j = 0; j < 9; ++j) check_near(solution.x[j], truth[j], 1e-6);
    }
    for (Index j = 0; j < 9; ++j) check_near(fit.model()[j], truth[j], 1e-2);
  }
}

void mismatched_calls_are_refused() {
  const Point three{1, 2, 3};
  const DenseView<double> column{three.data(), 3, 1};
  const LinearObjective objective{column, three, {}, {}, {}};
  const auto one = std::span(three).first(1);
  check_refused([&] { gradient_descent({objective, three, {}}, {}); }, "x0 has 3 entries");
  check_refused([&] { gradient_descent({objective, one, {three, three}}, {}); }, "bounds");
  check_refused([&] { stochastic_descent({objective, one, {}}, {}, {.batch_size = 0}); },
                "batch_size");
  check_refused([&] { fit_sgd({column, three, {}, three, {}}, {}); }, "numbered from 0");
  check_refused([&] { fit_sgd({column, one, {}, {}, {}}, {}); }, "y has 1");
}

}  // namespace

std::vector<Test> tests() {
  return {
      {"losses agree with their derivatives", losses_agree_with_their_derivatives},
      {"the proximal point is stationary", the_proximal_point_is_stationary},
      {"row products of every length", row_products_of_every_length},
      {"merged moments survive a large mean", merged_moments_survive_a_large_mean},
      {"every method recovers exact weights", every_method_recovers_exact_weights},
      {"mismatched calls are refused", mismatched_calls_are_refused},
  };
}

}  // namespace pyoptim::testing
