// Training and predicting, a kernel and an objective of one's own, progress and cancellation.
#include <cmath>
#include <iostream>
#include <pyoptim/descent.hpp>
#include <pyoptim/train.hpp>
#include <stdexcept>
#include <vector>

using Vector = std::span<const double>;

double accuracy(const pyoptim::Model& model, const pyoptim::Dataset& data) {
  const std::vector<double> found = model.predict(data.X);
  double right = 0;
  for (std::size_t i = 0; i < found.size(); ++i) right += found[i] == data.y[i] ? 1 : 0;
  return right / found.size();
}

double cauchy_kernel(Vector x, Vector z) {
  return 1 / (1 + std::pow(x[0] - z[0], 2) + std::pow(x[1] - z[1], 2));
}

double valley(Vector x) { return std::pow(1 - x[0], 2) + 100 * std::pow(x[1] - x[0] * x[0], 2); }

void valley_gradient(Vector x, std::span<double> out) {
  out[1] = 200 * (x[1] - x[0] * x[0]);
  out[0] = -2 * (1 - x[0]) - 2 * x[0] * out[1];
}

int main() {
  std::vector<double> points;
  std::vector<double> rings;
  for (int i = 0; i < 300; ++i) {
    const double ring = 1 + i % 3;
    points.insert(points.end(), {ring * std::cos(i), ring * std::sin(i)});
    rings.push_back(ring);
  }
  const pyoptim::Dataset data{pyoptim::DenseView<double>{points.data(), 300, 2}, rings};

  const auto [model, summary] = pyoptim::train_svm(data, {.C = 10});
  std::cout << summary.message << "\nrbf accuracy: " << accuracy(model, data) << '\n';

  int rounds = 0;
  pyoptim::Control watched;
  watched.callback = [&](const pyoptim::Progress&) { return ++rounds > 1000; };  // true stops it
  const auto own = pyoptim::train_svm(data, {.own_kernel = cauchy_kernel, .C = 10}, watched);
  std::cout << "own kernel accuracy: " << accuracy(own.model, data) << '\n';
  std::cout << "rounds seen: " << rounds << '\n';

  const std::vector<double> start{-1.2, 1};
  const pyoptim::Minimization task{pyoptim::FunctionObjective{valley, valley_gradient}, start, {}};
  const pyoptim::Solution lowest = pyoptim::gradient_descent(task, {});
  std::cout << "minimum: " << lowest.x[0] << ' ' << lowest.x[1] << '\n';

  pyoptim::DescentOptions endless;
  endless.step = pyoptim::StepRule{1e-12};
  endless.stopping = {.tolerance = 0, .max_iterations = 1'000'000'000'000};
  pyoptim::Control impatient;
  impatient.interrupt = [] { throw std::runtime_error("cancelled"); };
  try {
    pyoptim::gradient_descent(task, endless, impatient);
  } catch (const std::runtime_error& reason) {
    std::cout << "endless run: " << reason.what() << '\n';
  }
}
