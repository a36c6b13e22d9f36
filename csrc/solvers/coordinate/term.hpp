// What the two solvers of penalised quadratics share: the part that splits by coordinate, and how
// a solve is limited and how it ended.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"
#include "base/monitor.hpp"

namespace pyoptim::coordinate {

/// l1 |x| + l2 x^2 / 2 between two bounds. Its kinks are the bounds, and zero if l1 > 0.
/// A `slope` below is that of the quadratic alone, without l2 x.
struct Term {
  double l1 = 0;
  double l2 = 0;
  double lower = -infinity;
  double upper = infinity;
  /// The violation that is accepted of this variable.
  double tolerance = 0;

  [[nodiscard]] double value(double x) const { return (l1 * std::abs(x)) + (l2 * x * x / 2); }
  [[nodiscard]] bool is_free(double x) const {
    return (x != 0 || l1 == 0) && x > lower && x < upper;
  }

  /// The derivative of the whole objective where x is free.
  [[nodiscard]] double free_slope(double x, double slope) const {
    return slope + (l2 * x) + std::copysign(l1, x);
  }

  /// The size of the subgradient nearest zero.
  [[nodiscard]] double violation(double x, double slope) const {
    const double smooth = slope + (l2 * x);
    const double going_up = x < upper ? -smooth - (x >= 0 ? l1 : -l1) : 0;
    const double going_down = x > lower ? smooth - (x <= 0 ? l1 : -l1) : 0;
    const double steeper = std::max(going_up, going_down);
    return std::max(steeper, 0.0);
  }

  /// The minimum along this coordinate. Where there is none, x stays.
  [[nodiscard]] double minimiser(double x, double slope, double curvature) const {
    const double pull = (curvature * x) - slope;
    const double excess = pull - std::clamp(pull, -l1, l1);
    const double best = std::clamp(excess == 0 ? 0 : excess / (curvature + l2), lower, upper);
    return std::isfinite(best) ? best : x;
  }

  /// The first kink that a free x meets in that direction. It may be infinite.
  [[nodiscard]] double next_kink(double x, double direction) const {
    if (direction > 0) return x < 0 && l1 > 0 ? std::min(upper, 0.0) : upper;
    return x > 0 && l1 > 0 ? std::max(lower, 0.0) : lower;
  }

  /// A free x moved by `step`, but no further than its next kink.
  [[nodiscard]] double moved(double x, double step) const {
    const double kink = next_kink(x, step);
    return step > 0 ? std::min(x + step, kink) : std::max(x + step, kink);
  }
};

/// A variable whose violation is under this share of its tolerance is not worth a step.
inline constexpr double negligible_share = 0.25;

struct Budget {
  Index sweeps = 1000;
  /// If there is one, its deadline ends the solve.
  const Monitor* monitor = nullptr;

  [[nodiscard]] bool allows(Index sweeps_made) const {
    return sweeps_made < sweeps && (monitor == nullptr || !monitor->out_of_time());
  }
};

struct Effort {
  /// Whether every violation came within its tolerance. If not, x is still no worse than it was.
  bool converged = false;
  Index sweeps = 0;
  /// Only by columns: as how many sweeps over all of the variables they count.
  double work = 0;
};

}  // namespace pyoptim::coordinate
