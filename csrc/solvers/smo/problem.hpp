// The one problem that SMO solves:
//
//   minimise  b'Kb / 2 - targets'b + kink |b|_1   over  low <= b <= high,
//
// keeping the sum of b as it starts, or two sums: of its positive and of its negative parts, or of
// its first and of its last variables.
//
// With the residual r = targets - Kb, raising a variable gains r -+ kink a unit, and lowering it
// costs the same. At the optimum no gain exceeds a cost that it could be traded against, and the
// largest such excess is the KKT violation.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"

namespace pyoptim::smo {

struct Variable {
  double value;
  double low;
  double high;
  double residual;
  int side = 0;  ///< unless its sign decides
};

/// How a variable may move. A "side" is the sum that a move counts towards.
struct Geometry {
  double kink = 0;
  bool split_by_sign = false;
  /// Otherwise, the variables from this one on keep a sum of their own. Negative for none.
  Index second_side_from = -1;

  [[nodiscard]] int sides() const { return split_by_sign || second_side_from >= 0 ? 2 : 1; }
  [[nodiscard]] int fixed_side(Index id) const {
    return second_side_from >= 0 && id >= second_side_from ? 1 : 0;
  }
  [[nodiscard]] int up_side(const Variable& v) const {
    return split_by_sign ? static_cast<int>(v.value < 0) : v.side;
  }
  [[nodiscard]] int down_side(const Variable& v) const {
    return split_by_sign ? static_cast<int>(v.value <= 0) : v.side;
  }

  /// Added to the residual, these give the gain and the cost. Infinite against a bound.
  [[nodiscard]] double up_offset(const Variable& v) const {
    return pick(v.value < v.high, pick(v.value < 0, kink, -kink), -infinity);
  }
  [[nodiscard]] double down_offset(const Variable& v) const {
    return pick(v.value > v.low, pick(v.value > 0, -kink, kink), infinity);
  }
  [[nodiscard]] double gain(const Variable& v) const { return v.residual + up_offset(v); }
  [[nodiscard]] double cost(const Variable& v) const { return v.residual + down_offset(v); }

  /// Where a move must stop: at a bound, or at zero if that changes its price or its side.
  [[nodiscard]] double up_limit(const Variable& v) const {
    return stops_at_zero() && v.value < 0 ? std::min(v.high, 0.0) : v.high;
  }
  [[nodiscard]] double down_limit(const Variable& v) const {
    return stops_at_zero() && v.value > 0 ? std::max(v.low, 0.0) : v.low;
  }

  [[nodiscard]] bool is_free(const Variable& v) const {
    return v.low < v.value && v.value < v.high && (v.value != 0 || !stops_at_zero());
  }

 private:
  /// A choice without a branch, which scans over the variables would mispredict.
  static double pick(bool condition, double if_true, double if_false) {
    const std::array<double, 2> options{if_false, if_true};
    return options[condition ? 1 : 0];
  }

  [[nodiscard]] bool stops_at_zero() const { return kink > 0 || split_by_sign; }
};

struct State {
  std::vector<double> values;
  std::vector<double> residuals;
  /// The values at the last float64 check, and a bound on each residual's error then.
  std::vector<double> checked_values;
  std::vector<double> errors;
};

/// The relative error that a start's sums may have.
inline constexpr double start_accuracy = 1e-14;

struct Problem {
  std::vector<Index> rows;  ///< each variable's row of K, ascending
  std::vector<double> targets;
  std::vector<double> low;
  std::vector<double> high;
  std::vector<double> start;  ///< feasible
  Geometry geometry;
  /// An earlier state on the same rows and targets. The start's residuals are then worked out
  /// from it, at a cost for each variable that differs.
  const State* base = nullptr;
  /// The tolerance is a multiple of this, or with none, of half the gap between the sides' levels.
  std::optional<double> unit = 1;
  /// A variable this large leaves no digits to the residuals, and ends the solve.
  double runaway = infinity;
  /// Of the kernel, for messages.
  double typical_value = 0;
  /// The change of a setting that makes the problem easier, if there is one. For messages too.
  const char* remedy = "";
};

/// The scale of a problem's violations: their value with every variable at zero.
inline double target_range(const Problem& problem) {
  const auto [least, most] = std::ranges::minmax(problem.targets);
  return most - least;
}

/// The best gain and the least cost on each side.
struct Extremes {
  std::array<double, 2> gain{-infinity, -infinity};
  std::array<double, 2> cost{infinity, infinity};

  /// With the residual taken as wrong by `error`, in the direction of more violation.
  void include(const Geometry& geometry, const Variable& v, double error = 0) {
    double& best = gain[geometry.up_side(v)];
    double& least = cost[geometry.down_side(v)];
    best = std::max(best, geometry.gain(v) + error);
    least = std::min(least, geometry.cost(v) - error);
  }

  /// Where a side's level may lie, given these extremes.
  [[nodiscard]] std::pair<double, double> level_range(int side) const {
    const double a = std::isfinite(gain[side]) ? gain[side] : cost[side];
    const double b = std::isfinite(cost[side]) ? cost[side] : gain[side];
    return std::isfinite(a) ? std::pair(std::min(a, b), std::max(a, b)) : std::pair(0.0, 0.0);
  }

  [[nodiscard]] double violation() const {
    return std::max({gain[0] - cost[0], gain[1] - cost[1], 0.0});
  }
};

/// `value + step`, or exactly the limit if it comes within rounding of it.
inline double moved(double value, double step, double limit) {
  const double slack = 8 * unit_roundoff<double> * (std::abs(value) + std::abs(step));
  return std::abs(step) + slack >= std::abs(limit - value) ? limit : value + step;
}

}  // namespace pyoptim::smo
