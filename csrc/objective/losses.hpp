// The losses, as functions of a prediction p and a target y.
//
// `slope` and `curvature` are the first two derivatives in p. `most_curvature` bounds the second;
// for a loss that is not smooth, it is only a scale for the first steps.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "pyoptim/objective.hpp"

namespace pyoptim {

struct LossTraits {
  double most_curvature = 1;
  bool smooth = true;
  /// If not, steps that are too long grow without limit.
  bool bounded_slope = true;
  bool classifies = false;
};

/// -1, 0 or 1
inline double sign(double x) { return static_cast<double>(x > 0) - static_cast<double>(x < 0); }

/// x moved towards zero by `amount`, but not past it.
inline double shrink(double x, double amount) { return x - std::min(std::max(x, -amount), amount); }

namespace losses {

/// factor (p - y)^2
struct Squared {
  double factor;
  [[nodiscard]] LossTraits traits() const {
    return {.most_curvature = 2 * factor, .bounded_slope = false};
  }
  [[nodiscard]] double value(double p, double y) const { return factor * (p - y) * (p - y); }
  [[nodiscard]] double slope(double p, double y) const { return 2 * factor * (p - y); }
  [[nodiscard]] double curvature(double, double) const { return 2 * factor; }
};

/// (p - y)^2 / 2 within `width` of y, and straight beyond
struct Huber {
  double width;
  static LossTraits traits() { return {}; }
  [[nodiscard]] double value(double p, double y) const {
    const double inner = slope(p, y);
    return inner * (p - y - (inner / 2));
  }
  [[nodiscard]] double slope(double p, double y) const { return std::clamp(p - y, -width, width); }
  [[nodiscard]] double curvature(double p, double y) const {
    return std::abs(p - y) <= width ? 1 : 0;
  }
};

/// max(0, |p - y| - width)
struct Insensitive {
  double width;
  static LossTraits traits() { return {.smooth = false}; }
  [[nodiscard]] double value(double p, double y) const { return std::abs(shrink(p - y, width)); }
  [[nodiscard]] double slope(double p, double y) const { return sign(shrink(p - y, width)); }
  static double curvature(double, double) { return 0; }
};

/// max(0, |p - y| - width)^2
struct SquaredInsensitive {
  double width;
  static LossTraits traits() { return {.most_curvature = 2, .bounded_slope = false}; }
  [[nodiscard]] double value(double p, double y) const { return slope(p, y) * slope(p, y) / 4; }
  [[nodiscard]] double slope(double p, double y) const { return 2 * shrink(p - y, width); }
  [[nodiscard]] double curvature(double p, double y) const {
    return std::abs(p - y) >= width ? 2 : 0;
  }
};

/// log(1 + exp(-y p))
struct Logistic {
  static LossTraits traits() { return {.most_curvature = 0.25, .classifies = true}; }
  static double value(double p, double y) {
    return value_from(std::log1p(std::exp(-std::abs(p))), p, y);
  }
  static double slope(double p, double y) { return -y / (1 + std::exp(y * p)); }
  static double curvature(double p, double) {
    const double odds = std::exp(-std::abs(p));
    return curvature_from(odds, 1 / (1 + odds));
  }

  /// The same from what a batch computes at once: odds = exp(-|p|), the probability of the likelier
  /// class 1 / (1 + odds), and excess = log(1 + odds).
  static double value_from(double excess, double p, double y) {
    return std::max(-y * p, 0.0) + excess;
  }
  static double slope_from(double odds, double likelier, double p, double y) {
    return -y * likelier * std::max(odds, std::copysign(1.0, -y * p));
  }
  static double curvature_from(double odds, double likelier) { return odds * likelier * likelier; }
};

/// max(0, margin - y p). A row exactly on the margin pulls, or a perceptron would never leave 0.
struct Hinge {
  double margin;
  static LossTraits traits() { return {.smooth = false, .classifies = true}; }
  [[nodiscard]] double value(double p, double y) const { return std::max(margin - (y * p), 0.0); }
  [[nodiscard]] double slope(double p, double y) const { return y * p <= margin ? -y : 0; }
  static double curvature(double, double) { return 0; }
};

/// max(0, 1 - y p)^2, which goes on straight once 1 - y p passes `reach`
struct SquaredHinge {
  double reach;
  [[nodiscard]] LossTraits traits() const {
    return {.most_curvature = 2, .bounded_slope = std::isfinite(reach), .classifies = true};
  }
  [[nodiscard]] double value(double p, double y) const {
    const double inner = std::clamp(1 - (y * p), 0.0, reach);
    return inner * ((2 * (1 - (y * p))) - inner);
  }
  [[nodiscard]] double slope(double p, double y) const {
    return -2 * y * std::clamp(1 - (y * p), 0.0, reach);
  }
  [[nodiscard]] double curvature(double p, double y) const {
    const double unless_straight = 1 - (y * p) <= reach ? 2 : 0;
    return y * p <= 1 ? unless_straight : 0;
  }
};

/// The hinge or the insensitive loss, written as the largest u (y - p) - width |u| over an interval
/// of multipliers u, and rounded off by taking band (u - before)^2 / 2 from that. Its minimiser is
/// the sharp loss's once `before` is the optimal multiplier.
struct Rounded {
  double width;
  double band;
  /// The interval is -1 .. 1 for 0, and from 0 to y for 1/2.
  double lean;

  [[nodiscard]] double least(double y) const { return (lean * y) - (1 - lean); }
  [[nodiscard]] double most(double y) const { return (lean * y) + (1 - lean); }

  /// The best multiplier, if it had no bounds.
  [[nodiscard]] double pull(double p, double y, double before) const {
    return shrink(y - p + (band * before), width) * (1 / band);
  }
  [[nodiscard]] double multiplier(double pull, double y) const {
    return std::min(std::max(pull, least(y)), most(y));
  }
  [[nodiscard]] double curvature(double pull, double u) const {
    const double bent = 1 / band;
    const double unless_flat = std::abs(pull) >= std::min(width, 1e-300) ? bent : 0;
    return pull == u ? unless_flat : 0;
  }
  [[nodiscard]] double support(double p, double y, double u) const {
    return (u * (y - p)) - (width * std::abs(u));
  }
  [[nodiscard]] double value(double p, double y, double before, double u) const {
    return support(p, y, u) - (band / 2 * (u - before) * (u - before));
  }
  [[nodiscard]] double sharp_value(double p, double y) const {
    const double beyond = shrink(y - p, width);
    return std::max(least(y) * beyond, most(y) * beyond);
  }
  /// How far p is from where the loss is curved. It is negative there.
  [[nodiscard]] double distance(double p, double y, double before) const {
    const double shifted = y - p + (band * before);
    const double outwards =
        (2 * lean * y * shifted) + ((1 - (2 * lean)) * (std::abs(shifted) - width));
    return std::abs(outwards - (band / 2)) - (band / 2);
  }
};

}  // namespace losses

/// Calls `body` with the loss as its own type, so that a loop inside is compiled for each.
template <class Body>
decltype(auto) with_loss(const Loss& loss, const Body& body) {
  switch (loss.type) {
    case LossType::squared:
      return body(losses::Squared{1});
    case LossType::half_squared:
      return body(losses::Squared{0.5});
    case LossType::huber:
      return body(losses::Huber{loss.width});
    case LossType::epsilon_insensitive:
      return body(losses::Insensitive{loss.width});
    case LossType::squared_epsilon_insensitive:
      return body(losses::SquaredInsensitive{loss.width});
    case LossType::logistic:
      return body(losses::Logistic{});
    case LossType::hinge:
      return body(losses::Hinge{1});
    case LossType::perceptron:
      return body(losses::Hinge{0});
    case LossType::squared_hinge:
      return body(losses::SquaredHinge{HUGE_VAL});
    case LossType::modified_huber:
      return body(losses::SquaredHinge{2});
  }
  refuse("Unknown loss.");
}

inline LossTraits traits_of(const Loss& loss) {
  return with_loss(loss, [](const auto& typed) { return typed.traits(); });
}

}  // namespace pyoptim
