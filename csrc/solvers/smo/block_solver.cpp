#include "solvers/smo/block_solver.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/smo/free_step.hpp"

namespace pyoptim::smo {

template <class T>
Index BlockSolver<T>::solve(Block<T>& block, double tolerance, Index max_steps) {
  const double step_cycles =
      120 + (6.0 * static_cast<double>(divide_up(block.size(), simd::routines<T>().lanes)));
  Index steps = 0;
  // Pair steps and free steps get equal time, so the wrong one of the two at most doubles it.
  while (steps < max_steps) {
    team_->poll();
    const Run run = step_pairs(block, tolerance, std::min(2 * block.size(), max_steps - steps));
    steps += run.steps;
    if (run.converged) {
      credit_ = std::min(credit_, 0.0);
      break;
    }
    credit_ += step_cycles * static_cast<double>(run.steps);
    const auto free = std::ranges::count_if(
        block.variables, [&](const Variable& v) { return geometry_.is_free(v); });
    if (steps < max_steps && credit_ >= free_step_cycles(free)) {
      stepper_->fetch_kernel(block);
      credit_ -= step_free_variables(block, geometry_, *team_);
      ++steps;
    }
  }
  return steps;
}

template <class T>
Run BlockSolver<T>::step_pairs(Block<T>& block, double tolerance, Index max_steps) {
  Extremes extremes;
  for (const Variable& variable : block.variables) extremes.include(geometry_, variable);
  const double violation = extremes.violation();
  if (violation <= tolerance) return {0, true};
  Frame frame{geometry_, violation, 1 / violation};
  for (int side = 0; side < geometry_.sides(); ++side) {
    frame.levels[side] = std::isfinite(extremes.cost[side]) ? extremes.cost[side] : 0;
  }
  // Below this, T no longer tells the scores apart, and the next run starts afresh from closer.
  const double resolution = 1e3 * unit_roundoff<T>;
  const double wanted = tolerance * frame.per_unit;
  frame.tolerance = std::max(wanted, resolution);
  frame.second_order = rule_ == PairRule::second_order;
  const Run run = stepper_->run(block, frame, max_steps);
  return {run.steps, run.steps == 0 || (run.converged && wanted >= resolution)};
}

template class BlockSolver<float>;
template class BlockSolver<double>;

}  // namespace pyoptim::smo
