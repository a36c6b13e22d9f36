// Solves a loss with kinks by rounds of the method of multipliers, with the interior-point method
// in between if they crawl.
#include <utility>

#include "models/linear/interior.hpp"
#include "models/linear/kinked_solver.hpp"
#include "models/linear/rounding.hpp"

namespace pyoptim::linear {
namespace {

/// Moves x near the optimum of a sample of the rows, if that is worthwhile, and narrows the band.
void start_from_sample(const Problem& problem, Point& x, double& band, Course& course) {
  constexpr int rounds = 2;
  RowLosses* local = problem.sum->local();
  const auto sample = local != nullptr ? local->sample_for_start() : nullptr;
  if (!sample) return;
  KinkedSolver solver(problem, *sample, x, band, course);
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) solver.narrow(0);
    solver.minimise(0);
  }
  x = solver.x();
  band = solver.band();
  local->restart(local->terms().multipliers, band);
}

/// Readies a round's standing for being believed. Returns whether rounding may now bear on it.
bool verify(KinkedSolver& solver, double reach, const Course& course) {
  const double goal = course.goal(solver.standing());
  const bool near_floor = solver.hoped_gap() < 1e-8 * solver.standing().value;
  const bool last = solver.hoped_gap() <= goal;
  // The predictions have been updated, not recomputed, and the gap is of first order in them.
  const bool faint = reach > std::max(goal, solver.hoped_gap() / 10);
  if (faint || (near_floor && (course.tolerance() < 1e-8 || !last))) solver.recompute();
  if (faint || near_floor || last) solver.balance();
  return faint || near_floor;
}

/// It ends as `stalled` if it is `impatient` and crawls. Rounding can spoil later rounds, so it
/// keeps the `best` of those near the floor.
Outcome multiply(const Problem& problem, const Point& x, double band, bool impatient, Outcome& best,
                 Course& course) {
  constexpr Index patience = 6;
  constexpr Index most_doubtful_gains = 20;
  KinkedSolver solver(problem, *problem.sum, x, band, course);
  const Standing& standing = solver.standing();
  std::optional<Status> stop;
  for (Index doubtful_gains = 0; !stop;) {
    const bool gained = solver.minimise(course.goal(standing));
    const double goal = course.goal(standing);
    const double reach = reach_of_rounding(problem, solver.x(), {});
    if (verify(solver, reach, course) && standing.gap < best.standing.gap)
      best = solver.outcome(best.status);
    // Where the losses are mostly rounding, steps can seem to gain for ever.
    if (gained && reach > 1e-3 * standing.value) ++doubtful_gains;
    stop = course.report(standing, gained && doubtful_gains <= most_doubtful_gains);
    if (standing.gap <= goal) return solver.outcome(Status::converged);
    if (!stop && impatient && (solver.crawling() || course.vanishing(standing)))
      return {Status::stalled, standing, solver.x()};
    if (!stop && course.idle() >= patience) stop = Status::rounding_floor;
    if (!stop) solver.narrow(goal);
  }
  solver.recompute();
  solver.balance();
  if (stop == Status::rounding_floor) solver.certify_by_step();
  return solver.outcome(*stop);
}

}  // namespace

Outcome solve_kinked(const Problem& problem, Point x, Course& course) {
  double band = problem.band;
  if (problem.cold) start_from_sample(problem, x, band, course);
  RowLosses* local = problem.sum->local();
  const bool can_factor = local != nullptr && newton::Directions::factor_cost(*local, 1) < infinity;
  if (!problem.cold && local != nullptr && course.iterations() == 0) {
    band /= 16;
    local->restart(local->terms().multipliers, band);
  }
  Outcome best{Status::rounding_floor, {}, {}};
  Outcome first = multiply(problem, x, band, can_factor, best, course);
  if (first.status != Status::stalled) return better_of(std::move(best), std::move(first));

  Outcome second = solve_interior(problem, std::move(first.x), first.standing.value, course);
  Point multipliers = std::exchange(second.dual, local->dual_for(second.dual));
  if (second.status != Status::stalled) return better_of(std::move(best), std::move(second));

  // With multipliers this good, the first method is quick, and it can go nearer to the optimum.
  course.change_method();
  band = 1e-3 * problem.band;
  local->restart(std::move(multipliers), band);
  Outcome third = multiply(problem, second.x, band, false, best, course);
  return better_of(std::move(best), better_of(std::move(second), std::move(third)));
}

}  // namespace pyoptim::linear
