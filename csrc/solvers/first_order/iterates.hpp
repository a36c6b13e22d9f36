// The weights that the stochastic loop moves, in the forms that suit each kind of step.
#pragma once

#include <memory>

#include "solvers/first_order/steps.hpp"
#include "solvers/first_order/stretch.hpp"

namespace pyoptim {

/// An entry of the start after the last column is an intercept, which is not penalised.
/// Iterates are moved side by side, so each has cache lines of its own.
class alignas(64) Iterate {
 public:
  Iterate() = default;
  Iterate(const Iterate&) = delete;
  Iterate& operator=(const Iterate&) = delete;
  virtual ~Iterate() = default;

  virtual void predict(Indices batch, double* out) const = 0;
  /// One step, where the gradient of the loss is the mean over the batch of slope * row.
  virtual void step(Indices batch, const double* slopes, double size) = 0;
  /// Those two for each batch in turn.
  virtual void take(const Rows& rows, const Stretch& stretch);

  virtual Point position() = 0;
  /// The mean of the iterates since `restart_mean`, before which none is kept.
  virtual Point mean() = 0;
  virtual void restart_mean() = 0;
  /// Numbers that fix the position and may be overwritten, if there are such. The position is
  /// linear in them.
  virtual std::span<double> coordinates() { return {}; }
  /// How far a steady slope of 1 moves variable j, for each step of size 1.
  [[nodiscard]] virtual double pace(Index) const { return 1; }
};

/// Any update, bounds and SAGA, at the cost of every column on each step. It has no intercept.
std::unique_ptr<Iterate> eager_iterate(const Rows& rows, Point start,
                                       const Regularizer& regularizer, StepperOptions options,
                                       bool saga);

/// Plain steps, each at the cost of its rows' entries. The L1 penalty is the cumulative one.
/// The L2 penalty multiplies the weights by a factor, which is kept from falling below
/// `least_decay`.
std::unique_ptr<Iterate> lazy_iterate(const Rows& rows, Point start, const Regularizer& regularizer,
                                      double least_decay);

struct Framing {
  Frame frame;
  /// Multiplies the frame's gains.
  double common_gain = 1;
  double intercept_gain = 1;
  /// The penalty is paid, and the mean sampled, once in this many steps.
  Index period = 1;
};

/// Steps in a frame, each at the cost of its rows' entries.
std::unique_ptr<Iterate> framed_iterate(const Rows& rows, const Point& start,
                                        const Regularizer& regularizer, const Framing& framing);

}  // namespace pyoptim
