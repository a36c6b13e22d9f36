#include "solvers/smo/block_solver.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/smo/free_step.hpp"

namespace pyoptim::smo {
namespace {

template <class T>
T bounded(double offset) {
  return static_cast<T>(std::clamp(offset, -simd::barrier, simd::barrier));
}

}  // namespace

template <class T>
Index BlockSolver<T>::solve(Block<T>& block, double tolerance, Index max_steps) {
  const double step_cycles =
      120 + (6.0 * static_cast<double>(divide_up(block.size(), routines_->lanes)));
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
      credit_ -= step_free_variables(block, geometry_, *team_);
      ++steps;
    }
  }
  return steps;
}

template <class T>
void BlockSolver<T>::set_offsets(Index position, const Variable& variable) {
  for (int side = 0; side < geometry_.sides(); ++side) {
    const double up =
        geometry_.up_side(variable) == side ? geometry_.up_offset(variable) : -infinity;
    const double down =
        geometry_.down_side(variable) == side ? geometry_.down_offset(variable) : infinity;
    const double origin = origins_[position] - side_levels_[side];
    array(2 + (2 * side))[position] = bounded<T>((origin + up) * per_unit_);
    array(3 + (2 * side))[position] = bounded<T>((origin + down) * per_unit_);
  }
}

template <class T>
auto BlockSolver<T>::step_pairs(Block<T>& block, double tolerance, Index max_steps) -> Run {
  Extremes extremes;
  for (const Variable& variable : block.variables) extremes.include(geometry_, variable);
  const double violation = extremes.violation();
  if (violation <= tolerance) return {0, true};
  per_unit_ = 1 / violation;
  for (int side = 0; side < geometry_.sides(); ++side) {
    side_levels_[side] = std::isfinite(extremes.cost[side]) ? extremes.cost[side] : 0;
    levels_[side] = 0;
  }
  length_ = round_up(block.size(), 2 * routines_->lanes);
  arrays_.reserve(6 * length_);
  origins_.resize(block.size());
  std::fill_n(array(0), 2 * length_, T{0});
  for (Index number = 2; number < 6; ++number) {
    std::fill_n(array(number), length_, bounded<T>(number % 2 == 0 ? -infinity : infinity));
  }
  for (Index position = 0; position < block.size(); ++position) {
    origins_[position] = block.variables[position].residual;
    array(1)[position] = block.row(position)[position];
    set_offsets(position, block.variables[position]);
  }

  // Below this, T no longer tells the scores apart, and the next run starts afresh from closer.
  const double resolution = 1e3 * unit_roundoff<T>;
  const double wanted = tolerance * per_unit_;
  const Index burst = geometry_.sides() == 1 ? max_steps : 16;
  Index steps = 0;
  int settled = 0;
  for (int side = 0; settled < geometry_.sides() && steps < max_steps;
       side = (side + 1) % geometry_.sides()) {
    const Run run = step_side(block, side, static_cast<T>(std::max(wanted, resolution)),
                              std::min(burst, max_steps - steps));
    steps += run.steps;
    settled = (run.steps == 0 ? settled : 0) + (run.converged ? 1 : 0);
  }
  for (Index position = 0; position < block.size(); ++position) {
    block.variables[position].residual += array(0)[position] * violation;
  }
  return {steps, steps == 0 || (settled == geometry_.sides() && wanted >= resolution)};
}

template <class T>
auto BlockSolver<T>::step_side(Block<T>& block, int side, T tolerance, Index max_steps) -> Run {
  constexpr auto tiny = static_cast<T>(sizeof(T) == 4 ? 1e-24 : 1e-240);
  const simd::StepArrays<T> arrays = side_arrays(side);
  T& level = levels_[side];
  Index i = routines_->step_and_search(arrays, block.row(0), block.row(0), 0, level);
  for (Index steps = 0; steps < max_steps; ++steps) {
    if (i >= block.size()) return {steps, true};
    const T top = arrays.residual[i] + arrays.up[i];
    const T* raised = block.row(i);
    const T least_curvature = (static_cast<T>(unit_roundoff<T>) * std::abs(raised[i])) + tiny;
    const auto [j, widest_gap] =
        routines_->find_partner(arrays, top, rule_ == PairRule::second_order ? raised : nullptr,
                                raised[i], least_curvature);
    const T gap = top - (arrays.residual[j] + arrays.down[j]);
    if (!(widest_gap > tolerance && gap > 0)) return {steps, true};
    level = top - widest_gap;

    Variable& up = block.variables[i];
    Variable& down = block.variables[j];
    const double up_limit = geometry_.up_limit(up);
    const double down_limit = geometry_.down_limit(down);
    const double curvature = std::max<double>(
        static_cast<double>(raised[i]) + arrays.diagonal[j] - (2.0 * raised[j]), least_curvature);
    const double step =
        std::min({gap / (curvature * per_unit_), up_limit - up.value, down.value - down_limit});
    up.value = moved(up.value, step, up_limit);
    down.value = moved(down.value, -step, down_limit);
    // An offset seldom changes, and a store just before a vector load of it stalls.
    if (!geometry_.is_free(up) || arrays.down[i] != arrays.up[i]) set_offsets(i, up);
    if (!geometry_.is_free(down) || arrays.down[j] != arrays.up[j]) set_offsets(j, down);
    i = routines_->step_and_search(arrays, raised, block.row(j), static_cast<T>(step * per_unit_),
                                   level);
  }
  return {max_steps, false};
}

template class BlockSolver<float>;
template class BlockSolver<double>;

}  // namespace pyoptim::smo
