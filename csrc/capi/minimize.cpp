// The solvers of the C ABI, which have the names and defaults of the Python ones.
#include <algorithm>

#include "base/arithmetic.hpp"
#include "capi/options.hpp"
#include "pyoptim/descent.hpp"

using namespace pyoptim;
using namespace pyoptim::capi;

namespace {

void read_stopping(Settings& given, Stopping& stopping) {
  given.read("tol", stopping.tolerance);
  given.read("max_iter", stopping.max_iterations);
}

DescentOptions descent_options(Settings& given, const Stopping& defaults) {
  DescentOptions options;
  options.stopping = defaults;
  read_stopping(given, options.stopping);
  std::optional<double> step;
  given.read("step", step);
  if (step) options.step = StepRule{*step};
  return options;
}

Solution by_gradient(const Minimization& task, Settings& given) {
  const DescentOptions options = descent_options(given, {1e-8, 100'000});
  return gradient_descent(task, options, given.finish());
}

Solution by_subgradient(const Minimization& task, Settings& given) {
  DescentOptions options = descent_options(given, {1e-4, 1'000'000});
  options.average = !options.step;
  return subgradient_descent(task, options, given.finish());
}

Solution by_coordinates(const Minimization& task, Settings& given) {
  CoordinateOptions options;
  options.stopping.max_iterations *= std::ssize(task.start);
  read_stopping(given, options.stopping);
  given.read("selection", options.order,
             {{"cyclic", CoordinateOrder::cyclic},
              {"random", CoordinateOrder::random},
              {"greedy", CoordinateOrder::greedy}});
  given.read("seed", options.seed);
  return coordinate_descent(task, options, given.finish());
}

Solution by_newton(const Minimization& task, Settings& given) {
  Stopping stopping{1e-8, 10'000};
  read_stopping(given, stopping);
  return newton_descent(task, stopping, given.finish());
}

FunctionObjective objective_of(const pyoptim_function& function, int n) {
  require(function.value != nullptr, "function.value is NULL.");
  FunctionObjective objective;
  objective.value = [&function, n](std::span<const double> x) {
    return function.value(n, x.data(), function.user_data);
  };
  if (function.gradient != nullptr) {
    objective.gradient = [&function, n](std::span<const double> x, std::span<double> out) {
      function.gradient(n, x.data(), out.data(), function.user_data);
    };
  }
  return objective;
}

std::vector<double> bound_of(const double* given, int n, double missing, const char* name) {
  if (given == nullptr) return std::vector(n, missing);
  return {present(given, name), given + n};
}

}  // namespace

pyoptim_code pyoptim_minimize(const char* solver, const pyoptim_function* function, int n,
                              double* x, const double* lower, const double* upper,
                              const pyoptim_options* options, pyoptim_summary* summary,
                              pyoptim_error* error) {
  return guarded(error, [&] {
    using Solver = Solution (*)(const Minimization&, Settings&);
    const auto solve = choose<Solver>("The solver", present(solver, "solver"),
                                      {{"GradientDescent", by_gradient},
                                       {"SubgradientDescent", by_subgradient},
                                       {"CoordinateDescent", by_coordinates},
                                       {"Newton", by_newton}});
    require(n > 0, "There cannot be ", n, " variables.");
    present(summary, "summary");
    const std::span point(present(x, "x"), n);
    const int bounded = lower != nullptr || upper != nullptr ? n : 0;
    const std::vector<double> least = bound_of(lower, bounded, -infinity, "lower");
    const std::vector<double> most = bound_of(upper, bounded, infinity, "upper");
    Settings given(options, solver);
    const Solution solution =
        solve({objective_of(*present(function, "function"), n), point, {least, most}}, given);
    std::ranges::copy(solution.x, x);
    report(solution.summary, *summary);
  });
}
