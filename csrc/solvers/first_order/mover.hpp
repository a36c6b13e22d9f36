// How a gradient becomes a move, on the host or on a GPU.
#pragma once

#include "objective/penalty.hpp"
#include "pyoptim/descent.hpp"

namespace pyoptim {

PYOPTIM_PORTABLE inline double adam_pace(double gain, double denominator) {
  return std::sqrt(gain) / denominator;
}

/// A view of an iterate and of what its update remembers. Arrays that it does not need are empty.
struct Mover {
  Regularizer regularizer;
  /// Whether the L1 term is met by its proximal map, or by its subgradient.
  bool proximal;
  bool textbook;
  std::span<double> gains;
  std::span<double> x;
  std::span<double> sum;
  std::span<double> previous;  ///< momentum's last iterate
  std::span<double> slopes;    ///< Adam's running means
  std::span<double> squares;
  std::span<double> denominators;

  /// Takes step `number` = 1, 2, ... `each(move)` calls `move(j, the loss's slope in j)` for the
  /// variables that are to move.
  template <class Each>
  PYOPTIM_PORTABLE void step(const PlainUpdate&, Index /*number*/, double size,
                             const Each& each) const {
    move_all(each, [&](Index j, double slope) {
      const double reach = size * gains[j];
      return Move{-reach * slope, reach};
    });
  }

  template <class Each>
  PYOPTIM_PORTABLE void step(const MomentumUpdate& momentum, Index /*number*/, double size,
                             const Each& each) const {
    move_all(each, [&](Index j, double slope) {
      const double reach = size * gains[j];
      const double velocity = x[j] - previous[j];
      previous[j] = x[j];
      return Move{(momentum.beta * velocity) - (reach * slope), reach};
    });
  }

  template <class Each>
  PYOPTIM_PORTABLE void step(const AdamUpdate& adam, Index number, double size,
                             const Each& each) const {
    const double slope_weight = 1 - std::pow(adam.beta1, static_cast<double>(number));
    const double square_weight = 1 - std::pow(adam.beta2, static_cast<double>(number));
    move_all(each, [&](Index j, double slope) {
      slopes[j] += (1 - adam.beta1) * (slope - slopes[j]);
      squares[j] += (1 - adam.beta2) * ((slope * slope) - squares[j]);
      const double root = std::sqrt(squares[j] / square_weight) + adam.epsilon;
      // Adam as written need not converge. It does if the denominator never falls (AMSGrad).
      denominators[j] = textbook ? root : std::max(denominators[j], root);
      const double reach = size * adam_pace(gains[j], denominators[j]);
      return Move{-reach * slopes[j] / slope_weight, reach};
    });
  }

 private:
  /// A policy's move for one variable, and the step that the proximal map is to match.
  struct Move {
    double change;
    double reach;
  };

  template <class Each, class Policy>
  PYOPTIM_PORTABLE void move_all(const Each& each, const Policy& policy) const {
    const Regularizer own = regularizer;  // a copy that stores to x cannot alias
    const auto sweep = [&](const auto& extra_slope, const auto& settle) {
      each([&](Index j, double loss_slope) {
        const Move move = policy(j, loss_slope + own.slope(x[j]) + extra_slope(x[j]));
        x[j] = settle(j, x[j] + move.change, move.reach);
        sum[j] += x[j];
      });
    };
    const auto none = [](double) { return 0.0; };
    if (!own.has_kinks()) {
      sweep(none, [](Index, double at, double) { return at; });
    } else if (proximal) {
      sweep(none, [&](Index j, double at, double reach) { return own.prox(j, at, reach); });
    } else {
      sweep([&](double at) { return own.kink_slope(at); },
            [&](Index j, double at, double) { return own.project(j, at); });
    }
  }
};

}  // namespace pyoptim
