// The part of an objective that splits by coordinate: the penalty and the bounds.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "base/arithmetic.hpp"
#include "objective/losses.hpp"

namespace pyoptim {

/// l1 |x|_1 + l2 |x|^2 within a box. The L2 term is smooth; the L1 term and the box make kinks.
class Regularizer {
 public:
  explicit Regularizer(const Penalty& penalty, const Bounds& bounds = {})
      : penalty_(penalty), bounds_(bounds) {
    require(penalty.l1 >= 0 && penalty.l2 >= 0 && std::isfinite(penalty.l1 + penalty.l2),
            "The penalties must be finite and not negative.");
  }

  [[nodiscard]] double l1() const { return penalty_.l1; }
  [[nodiscard]] bool has_kinks() const { return penalty_.l1 > 0 || bounded(); }
  [[nodiscard]] double lower(Index j) const { return bounded() ? bounds_.lower[j] : -infinity; }
  [[nodiscard]] double upper(Index j) const { return bounded() ? bounds_.upper[j] : infinity; }

  [[nodiscard]] double value(std::span<const double> x) const {
    return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), [&](double entry) {
      return std::abs(entry) * (penalty_.l1 + (penalty_.l2 * std::abs(entry)));
    });
  }

  /// The same from the sums of the magnitudes and of the squares.
  [[nodiscard]] double value(double sum, double squares) const {
    return (penalty_.l1 * sum) + (penalty_.l2 > 0 ? penalty_.l2 * squares : 0);
  }

  /// The derivatives of the smooth term.
  [[nodiscard]] double slope(double x) const { return curvature() * x; }
  [[nodiscard]] double curvature() const { return 2 * penalty_.l2; }

  /// The derivative of the L1 term, with sign(0) = 0.
  [[nodiscard]] double kink_slope(double x) const { return penalty_.l1 * sign(x); }

  [[nodiscard]] double project(Index j, double x) const {
    return bounded() ? std::min(std::max(x, bounds_.lower[j]), bounds_.upper[j]) : x;
  }

  /// The z in the box that minimises (z - x)^2 / (2 step) + l1 |z|.
  [[nodiscard]] double prox(Index j, double x, double step) const {
    return project(j, shrink(x, step * penalty_.l1));
  }

  [[nodiscard]] bool at_kink(Index j, double x) const {
    return (x == 0 && penalty_.l1 > 0) || x == lower(j) || x == upper(j);
  }

  /// The subgradient nearest zero, given the slope of the loss. It is zero at the optimum.
  [[nodiscard]] double least_slope(Index j, double x, double loss_slope) const {
    const double total = loss_slope + slope(x);
    const double least = x == 0 ? shrink(total, penalty_.l1) : total + kink_slope(x);
    return (least > 0 && x <= lower(j)) || (least < 0 && x >= upper(j)) ? 0 : least;
  }

  /// The largest KKT violation, given the gradient of the loss. NaN counts as infinite.
  [[nodiscard]] double violation(std::span<const double> x,
                                 std::span<const double> gradient) const {
    const auto worst_of = [&](const auto& slope_at) {
      double worst = 0;
      bool spoilt = false;
      for (Index j = 0; j < std::ssize(x); ++j) {
        spoilt |= std::isnan(gradient[j] + x[j]);
        worst = std::max(worst, std::abs(slope_at(j)));
      }
      return spoilt ? infinity : worst;
    };
    if (!has_kinks()) return worst_of([&](Index j) { return gradient[j] + slope(x[j]); });
    return worst_of([&](Index j) { return least_slope(j, x[j], gradient[j]); });
  }

 private:
  [[nodiscard]] bool bounded() const { return !bounds_.lower.empty(); }

  Penalty penalty_;
  Bounds bounds_;
};

/// The cumulative L1 penalty of Tsuruoka, Tsujii and Ananiadou: a weight moves towards zero by all
/// that it has been `owed` so far, less what it has had. Noise then leaves zeros at zero.
inline double truncate_weight(double weight, double owed, double& received) {
  const double moved = weight > 0 ? std::max(weight - (owed + received), 0.0)
                                  : std::min(weight + (owed - received), 0.0);
  if (weight == 0) return 0;
  received += moved - weight;
  return moved;
}

}  // namespace pyoptim
