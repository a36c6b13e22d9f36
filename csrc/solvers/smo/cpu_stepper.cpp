#include "solvers/smo/cpu_stepper.hpp"

#include <algorithm>

namespace pyoptim::smo {

template <class T>
void CpuStepper<T>::set_offsets(Index position, const Variable& variable) {
  for (int side = 0; side < frame_.geometry.sides(); ++side) {
    const auto [up, down] = frame_.offsets<T>(variable, side);
    array(2 + (2 * side))[position] = up;
    array(3 + (2 * side))[position] = down;
  }
}

template <class T>
Run CpuStepper<T>::run(Block<T>& block, const Frame& frame, Index max_steps) {
  frame_ = frame;
  levels_ = {};
  length_ = round_up(block.size(), 2 * routines_->lanes);
  arrays_.reserve(6 * length_);
  std::fill_n(array(0), 2 * length_, T{0});
  for (Index number = 2; number < 6; ++number) {
    std::fill_n(array(number), length_, Frame::bounded<T>(number % 2 == 0 ? -infinity : infinity));
  }
  for (Index position = 0; position < block.size(); ++position) {
    array(1)[position] = block.diagonal[position];
    set_offsets(position, block.variables[position]);
  }
  const Run run = take_turns(frame.geometry.sides(), max_steps,
                             [&](int side, Index most) { return step_side(block, side, most); });
  for (Index position = 0; position < block.size(); ++position) {
    block.variables[position].residual += array(0)[position] * frame.violation;
  }
  return run;
}

template <class T>
Run CpuStepper<T>::step_side(Block<T>& block, int side, Index max_steps) {
  const Geometry& geometry = frame_.geometry;
  const auto tolerance = static_cast<T>(frame_.tolerance);
  const simd::StepArrays<T> arrays = side_arrays(side);
  T& level = levels_[side];
  Index i = routines_->step_and_search(arrays, block.row(0), block.row(0), 0, level);
  for (Index steps = 0; steps < max_steps; ++steps) {
    if (i >= block.size()) return {steps, true};
    const T top = arrays.residual[i] + arrays.up[i];
    const T* raised = block.row(i);
    const T least = least_curvature(raised[i]);
    const auto [j, widest_gap] = routines_->find_partner(
        arrays, top, frame_.second_order ? raised : nullptr, raised[i], least);
    const T gap = top - (arrays.residual[j] + arrays.down[j]);
    if (!(widest_gap > tolerance && gap > 0)) return {steps, true};
    level = top - widest_gap;

    Variable& up = block.variables[i];
    Variable& down = block.variables[j];
    const double curvature = std::max<double>(
        static_cast<double>(raised[i]) + arrays.diagonal[j] - (2.0 * raised[j]), least);
    const double step = move_pair(geometry, up, down, gap / (curvature * frame_.per_unit));
    // An offset seldom changes, and a store just before a vector load of it stalls.
    if (!geometry.is_free(up) || arrays.down[i] != arrays.up[i]) set_offsets(i, up);
    if (!geometry.is_free(down) || arrays.down[j] != arrays.up[j]) set_offsets(j, down);
    i = routines_->step_and_search(arrays, raised, block.row(j),
                                   static_cast<T>(step * frame_.per_unit), level);
  }
  return {max_steps, false};
}

template class CpuStepper<float>;
template class CpuStepper<double>;

}  // namespace pyoptim::smo
