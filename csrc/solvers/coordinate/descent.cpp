// The loop of coordinate descent.
#include "base/random.hpp"
#include "solvers/coordinate/axes.hpp"
#include "solvers/coordinate/ray_watch.hpp"
#include "solvers/tracker.hpp"

namespace pyoptim {
namespace {

std::unique_ptr<Axes> axes_of(Problem& problem) {
  if (auto* linear = dynamic_cast<LinearProblem*>(&problem)) return linear_axes(*linear);
  if (auto* quadratic = dynamic_cast<QuadraticProblem*>(&problem))
    return quadratic_axes(*quadratic);
  return function_axes(dynamic_cast<FunctionProblem&>(problem));
}

Index most_promising(Axes& axes, const Team& team) {
  Index best = 0;
  double most = -1;
  for (Index j = 0; j < std::ssize(axes.position()); ++j) {
    team.poll();
    if (const double promise = axes.promise(j); promise > most) {
      best = j;
      most = promise;
    }
  }
  return best;
}

/// Makes one step for each entry of `order`. False if the objective falls without end.
bool sweep(Axes& axes, Indices order, bool greedy, Tracker& tracker, const Team& team) {
  for (const Index listed : order) {
    if (!axes.minimize(greedy ? most_promising(axes, team) : listed)) return false;
    tracker.count(1);
    if (tracker.recording()) tracker.record(axes.position(), axes.observe());
    team.poll();
    if (tracker.steps_left() == 0 || tracker.out_of_time()) break;
  }
  return true;
}

}  // namespace

Solution coordinate_descent(const Minimization& task, const CoordinateOptions& options,
                            const Control& control) {
  const Team team(control);
  const auto problem = make_problem(task, team);
  Tracker tracker(*problem, options.stopping, task.latest, control);
  const auto axes = axes_of(*problem);
  RayWatch rays(*problem);
  Random random(options.seed);
  std::vector<Index> order = index_range(0, problem->size());
  Assessment assessment = axes->assess();
  auto status = tracker.begin(assessment);
  while (!status) {
    if (options.order == CoordinateOrder::random) random.shuffle(order);
    const bool bounded =
        sweep(*axes, order, options.order == CoordinateOrder::greedy, tracker, team);
    assessment = axes->assess();
    if (tracker.within_tolerance(assessment)) assessment = axes->confirm(assessment);
    status = bounded ? tracker.report_descent(axes->position(), assessment) : Status::unbounded;
    if (!status && rays.falls_for_ever(axes->position())) status = Status::unbounded;
  }
  assessment = axes->confirm(assessment);
  std::string advice;
  if (status == Status::converged && axes->is_trapped()) {
    status = Status::stalled;
    advice =
        "This is only a coordinate-wise minimum: no one coordinate improves it, but moving several "
        "together does. Use SubgradientDescent, or start elsewhere.";
  } else if (status == Status::converged && !problem->convex()) {
    advice = "If it has kinks, it may be only a coordinate-wise minimum.";
  } else if (status == Status::iteration_limit && problem->convex()) {
    advice = "Correlated variables slow coordinate steps at any scale, and GradientDescent less.";
  }
  return tracker.finish(*status, axes->position(), assessment, advice);
}

}  // namespace pyoptim
