// Through the public headers alone.
#include <unistd.h>

#include "harness.hpp"
#include "pyoptim/libsvm_file.hpp"
#include "pyoptim/quadratic_program.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::testing {
namespace {

void two_points_have_their_closed_form() {
  const std::vector<double> points{0, 1};
  const std::vector<Index> labels{0, 1};
  SvmOptions options;
  options.penalty.C = 100;
  const SvmFit fit = fit_svm({DenseView<double>{points.data(), 2, 1}, labels, 2, {}}, {}, options);
  const double alpha = 1 / (1 - std::exp(-1.0));
  check(fit.summary.status == Status::converged);
  check_near(fit.coefficients.dual[0], alpha, 1e-12);
  check_near(fit.coefficients.dual[1], -alpha, 1e-12);
  check_near(fit.coefficients.intercepts[0], 0, 1e-12);
  check_near(fit.summary.objective, -alpha, 1e-12);
}

void a_regression_keeps_to_its_tube_through_a_file() {
  constexpr Index count = 1000;
  Random random(0);
  const std::vector<double> points = random_values(count, random);
  std::vector<double> targets = points;
  for (double& target : targets) target = std::sin(4 * target);
  const MatrixView features = DenseView<double>{points.data(), count, 1};
  SvmOptions options;
  options.type = SvmType::epsilon_svr;
  options.kernel.gamma = 5;
  options.penalty = {.C = 1000, .epsilon = 0.05};
  const SvmFit fit = fit_svm({features, {}, 1, targets}, {}, options);
  std::vector<double> support;
  support.reserve(fit.coefficients.support.size());
  for (const Index row : fit.coefficients.support) support.push_back(points[row]);

  const auto path = std::filesystem::temp_directory_path() / text("pyoptim-", getpid(), ".model");
  save_libsvm_model(path, {options.kernel, fit.coefficients, {}, {}},
                    DenseView<double>{support.data(), std::ssize(support), 1});
  const LoadedLibsvmModel loaded = load_libsvm_model(path);
  std::filesystem::remove(path);
  check(loaded.coefficients.dual == fit.coefficients.dual);
  std::vector<double> values(count);
  SvmPredictor(loaded.kernel, loaded.support_vectors(1), loaded.coefficients, 0)
      .decision_values(features, values);
  for (Index row = 0; row < count; ++row) check_near(values[row], targets[row], 0.051);
}

void a_projection_on_the_simplex() {
  const std::vector<double> identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const std::vector<double> linear{-0.9, -0.5, 0.3};
  const std::vector<double> zeros(3);
  const std::vector<double> ones(3, 1);
  const QuadraticObjective objective{DenseView<double>{identity.data(), 3, 3}, linear};
  const Solution found = minimal_optimization({objective, zeros, {zeros, ones}}, {ones, 1}, {});
  check_near(found.x[0], 0.7, 1e-12);
  check_near(found.x[1], 0.3, 1e-12);
  check(found.x[2] == 0);
}

void bad_arguments_are_refused() {
  const std::vector<double> points{0, 1};
  const std::vector<Index> labels{0, 2};
  const MatrixView features = DenseView<double>{points.data(), 2, 1};
  check_refused([&] { fit_svm({features, labels, 2, {}}, {}, {}); }, "label 2");
  check_refused([&] { fit_svm({features, {}, 2, {}}, {}, {}); }, "y has 0");
  check_refused([&] { fit_svm({features, labels, 3, {}}, {{}, points}, {}); },
                "Expected 3 weights");
  check_refused([&] { const SvmPredictor predictor({}, features, {}, 0); }, "do not fit together");
}

}  // namespace

std::vector<Test> tests() {
  return {{"two points have their closed form", two_points_have_their_closed_form},
          {"a regression keeps to its tube", a_regression_keeps_to_its_tube_through_a_file},
          {"a projection on the simplex", a_projection_on_the_simplex},
          {"bad arguments are refused", bad_arguments_are_refused}};
}

}  // namespace pyoptim::testing
