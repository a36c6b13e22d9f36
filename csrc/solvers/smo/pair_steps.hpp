// A run of pair steps on a block: the rules that every processor follows.
#pragma once

#include <array>

#include "simd/routines.hpp"
#include "solvers/smo/problem.hpp"

namespace pyoptim::smo {

struct Run {
  Index steps;
  bool converged;
};

/// Added to the change in a variable's residual, these give its gain and its cost.
template <class T>
struct Offsets {
  T up;
  T down;
};

/// A run measures scores from each side's level, in units of the starting violation. Those near the
/// top are then near 0, where a float resolves them best.
struct Frame {
  Geometry geometry;
  double violation = 1;
  double per_unit = 1;
  std::array<double, 2> levels{};
  double tolerance = 0;  ///< in these units
  bool second_order = true;

  /// The variable has the residual that it started the run with.
  template <class T>
  [[nodiscard]] PYOPTIM_PORTABLE Offsets<T> offsets(const Variable& v, int side) const {
    const double up = geometry.up_side(v) == side ? geometry.up_offset(v) : -infinity;
    const double down = geometry.down_side(v) == side ? geometry.down_offset(v) : infinity;
    const double origin = v.residual - (side == 0 ? levels[0] : levels[1]);
    return {bounded<T>((origin + up) * per_unit), bounded<T>((origin + down) * per_unit)};
  }

  template <class T>
  PYOPTIM_PORTABLE static T bounded(double offset) {
    return static_cast<T>(std::clamp(offset, -simd::barrier, +simd::barrier));
  }
};

template <class T>
PYOPTIM_PORTABLE T least_curvature(T diagonal) {
  constexpr auto tiny = static_cast<T>(sizeof(T) == 4 ? 1e-24 : 1e-240);
  return (static_cast<T>(unit_roundoff<T>) * std::abs(diagonal)) + tiny;
}

/// Raises one value and lowers the other by `wanted`, or as far as they can go. Returns the step.
PYOPTIM_PORTABLE inline double move_pair(const Geometry& geometry, Variable& up, Variable& down,
                                         double wanted) {
  const double up_limit = geometry.up_limit(up);
  const double down_limit = geometry.down_limit(down);
  const double room = std::min(up_limit - up.value, down.value - down_limit);
  const double step = std::min(wanted, room);
  up.value = moved(up.value, step, up_limit);
  down.value = moved(down.value, -step, down_limit);
  return step;
}

/// Gives the sides turns at `step_side(side, max_steps)` until none of them can step.
template <class StepSide>
PYOPTIM_PORTABLE Run take_turns(int sides, Index max_steps, const StepSide& step_side) {
  const Index burst = sides == 1 ? max_steps : 16;
  Index steps = 0;
  int settled = 0;
  for (int side = 0; settled < sides && steps < max_steps; side = (side + 1) % sides) {
    const Run run = step_side(side, std::min(burst, max_steps - steps));
    steps += run.steps;
    settled = (run.steps == 0 ? settled : 0) + (run.converged ? 1 : 0);
  }
  return {steps, settled == sides};
}

}  // namespace pyoptim::smo
