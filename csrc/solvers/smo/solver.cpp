#include "solvers/smo/solver.hpp"

#include "solvers/smo/cpu_store.hpp"

namespace pyoptim::smo {

Solution Solver::solve(Problem problem, const Session& session) {
  Attempt attempt;
  // Once float32 has fallen short here, it is not tried again.
  if (kernel_->has_float32() && !double_ && !is_textbook(session.options->rule)) {
    if (!single_) single_ = kernel_->region<float>(segments_);
    CpuStore<float> store(problem, *kernel_, *single_, *session.team);
    run_outer_loop(problem, store, session, attempt);
    if (attempt.solution) return std::move(*attempt.solution);
    std::ranges::transform(store.variables(), problem.start.begin(), &Variable::value);
  }
  single_.reset();
  if (!double_) double_ = kernel_->region<double>(segments_);
  CpuStore<double> store(problem, *kernel_, *double_, *session.team);
  run_outer_loop(problem, store, session, attempt);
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
    solve({&options, &monitor, side_by_side ? &alone : &team, number});
  });
}

}  // namespace pyoptim::smo
