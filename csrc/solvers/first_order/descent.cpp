// The entry points of the first-order methods.
#include "solvers/first_order/walk.hpp"

namespace pyoptim {
namespace {

void check_options(const DescentOptions& options) {
  if (options.step) check_step_rule(*options.step);
  check_update(options.update);
}

Solution full_descent(const Minimization& task, const DescentOptions& options, bool proximal,
                      const Control& control) {
  check_options(options);
  const Team team(control);
  const auto problem = make_problem(task, team);
  require(!proximal || problem->smooth() || !problem->convex(),
          "GradientDescent needs a smooth loss, and this one has a kink. Use SubgradientDescent "
          "or StochasticGradientDescent.");
  Tracker tracker(*problem, options.stopping, task.latest, control);
  if (proximal && !options.step && !options.average &&
      std::holds_alternative<PlainUpdate>(options.update)) {
    return accelerate(*problem, tracker);
  }
  return drive(*full_walk(*problem, options, proximal), *problem, options, tracker);
}

}  // namespace

Solution gradient_descent(const Minimization& task, const DescentOptions& options,
                          const Control& control) {
  return full_descent(task, options, true, control);
}

Solution subgradient_descent(const Minimization& task, const DescentOptions& options,
                             const Control& control) {
  return full_descent(task, options, false, control);
}

Solution stochastic_descent(const Minimization& task, const DescentOptions& options,
                            const Sampling& sampling, const Control& control) {
  constexpr Index largest_batch = 1'000'000;
  check_options(options);
  const auto* objective = std::get_if<LinearObjective>(&task.objective);
  require(objective != nullptr,
          "Stochastic descent draws rows of data, and this objective has none. Use "
          "GradientDescent or CoordinateDescent.");
  const Team team(control);
  LinearProblem problem(task, *objective, team);
  require(sampling.batch_size >= 1 &&
              sampling.batch_size <= std::max(row_count(objective->data), largest_batch),
          "batch_size must be at least 1, and not far above the number of rows.");
  require(!sampling.saga || problem.smooth(),
          "SAGA needs a smooth loss, and this one has a kink. Use StochasticGradientDescent "
          "without it.");
  Tracker tracker(problem, options.stopping, task.latest, control);
  return drive(*stochastic_walk(problem, options, sampling), problem, options, tracker);
}

}  // namespace pyoptim
