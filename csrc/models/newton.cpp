// Newton's method for any objective. Kinks need the coordinate solvers, so it stands above both.
#include "models/linear/proximal.hpp"
#include "objective/problem_sum.hpp"
#include "solvers/idle_watch.hpp"
#include "solvers/newton/iterate.hpp"
#include "solvers/tracker.hpp"

namespace pyoptim {
namespace {

/// Runs `step(idle)` until the tracker stops it, or until it has been idle too long.
template <class Iterate, class Step>
Solution descend(Problem& problem, Tracker& tracker, const Iterate& iterate, const Step& step) {
  constexpr Index patience = 8;
  const double far = 1e13 * (1 + largest_magnitude(problem.start()));
  Assessment assessment = problem.assess(problem.start());
  IdleWatch idle;
  const auto note = [&] {
    idle.note(assessment.value, 1e-14 * std::abs(assessment.value), assessment.optimality);
  };
  note();
  std::optional<Status> stop = tracker.begin(assessment);
  while (!stop) {
    step(idle.rounds());
    tracker.count(1);
    assessment = {iterate.value(),
                  problem.regularizer().violation(iterate.x(), iterate.loss().gradient)};
    if (tracker.within_tolerance(assessment)) assessment = problem.assess(iterate.x());
    if (tracker.recording()) tracker.record(iterate.x(), assessment);
    stop = tracker.report(iterate.x(), assessment);
    note();
    const bool stuck = idle.rounds() == patience;
    const double size = largest_magnitude(iterate.x());
    const bool steep =
        !tracker.near_floor(assessment) && assessment.optimality >= 0.5 * idle.best_optimality();
    if (!stop && steep && size > far * (stuck ? 1 : 1e7)) stop = Status::unbounded;
    if (!stop && stuck) stop = tracker.stuck(assessment);
  }
  return tracker.finish(*stop, iterate.x(), problem.assess(iterate.x()));
}

}  // namespace

Solution newton_descent(const Minimization& task, const Stopping& stopping,
                        const Control& control) {
  const Team team(control);
  const Monitor monitor(control);
  const auto problem = make_problem(task, team);
  require(problem->smooth() || !problem->convex(),
          "Newton needs a smooth loss, and this one has a kink. Use SubgradientDescent, or "
          "LinearSVC or LinearSVR.");
  Tracker tracker(*problem, stopping, task.latest, control);
  const auto sum = loss_sum_of(*problem);
  const Regularizer& regularizer = problem->regularizer();
  const Point& start = problem->start();
  std::vector<linear::Term> terms;
  bool kinks = regularizer.l1() > 0;
  for (Index j = 0; j < problem->size(); ++j) {
    terms.push_back(
        {regularizer.l1(), regularizer.curvature(), regularizer.lower(j), regularizer.upper(j)});
    kinks = kinks || regularizer.lower(j) > -infinity || regularizer.upper(j) < infinity;
  }
  if (!kinks) {
    const Point ridge(problem->size(), regularizer.curvature());
    newton::Directions directions(ridge, {&team, &monitor});
    newton::Iterate iterate(*sum, directions, start, sum->move_to(start));
    return descend(*problem, tracker, iterate, [&](Index idle) {
      if (idle == 2) directions.insist();
      iterate.step();
    });
  }
  linear::ProximalHabits habits;
  linear::ProximalIterate iterate(*sum, terms, start, sum->move_to(start), habits,
                                  {&team, &monitor});
  return descend(*problem, tracker, iterate, [&](Index) {
    const Point& gradient = iterate.loss().gradient;
    iterate.step(linear::choose_variables(terms, iterate.x(), gradient, sum->workload()).variables);
  });
}

}  // namespace pyoptim
