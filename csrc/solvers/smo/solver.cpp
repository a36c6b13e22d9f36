#include "solvers/smo/solver.hpp"

#include "linalg/vectors.hpp"

namespace pyoptim::smo {

Solution Solver::solve(Problem problem, const Session& session) {
  // A variable of this size moves residuals by as much as the targets differ.
  const double range = target_range(problem);
  problem.typical_value = typical_value();
  const double natural = range > 0 ? range / problem.typical_value : infinity;
  const double largest_start = largest_magnitude(problem.start);
  problem.runaway = std::min(1e13 * std::max(natural, largest_start), 1e150);
  problem.runaway = std::max(problem.runaway, 2 * largest_start);
  const double reach = std::max(std::ranges::max(problem.high), -std::ranges::min(problem.low));
  for (double& high : problem.high) high = std::min(high, problem.runaway);
  for (double& low : problem.low) low = std::max(low, -problem.runaway);

  Attempt attempt;
  // With wider bounds, float32 could send variables far along a direction that it alone finds flat.
  if (has_float32() && reach < 1e6 * natural && !is_textbook(session.options->rule)) {
    const auto store = float_store(problem, session);
    run_outer_loop(problem, *store, session, attempt);
    if (attempt.solution) return std::move(*attempt.solution);
    problem.start = store->state().values;
    problem.base = nullptr;
  }
  run_outer_loop(problem, *double_store(problem, session), session, attempt);
  return std::move(attempt.solution.value());
}

void for_each_problem(Index count, Index rows, const SmoOptions& options, Monitor& monitor,
                      const Team& team, const std::function<void(const Session&)>& solve) {
  constexpr Index rows_per_thread = 2000;  // with fewer, a problem's own threads mostly wait
  const bool side_by_side =
      count > 1 && monitor.allows_side_by_side() &&
      (count >= 3 * Index{team.size()} || rows < rows_per_thread * team.size());
  const Team alone = team.alone();
  const double cycles = static_cast<double>(count * rows) * static_cast<double>(2000 + rows);
  (side_by_side ? team : alone).for_each(count, cycles, [&](Index number, int) {
    solve({&options, &monitor, side_by_side ? &alone : &team, number, {}});
  });
}

}  // namespace pyoptim::smo
