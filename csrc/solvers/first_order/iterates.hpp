// The weights that the stochastic loop moves, in the forms that suit each kind of step.
#pragma once

#include <memory>

#include "solvers/first_order/steps.hpp"

namespace pyoptim {

/// An entry of the start after the last column is an intercept, which is not penalised.
class Iterate {
 public:
  Iterate() = default;
  Iterate(const Iterate&) = delete;
  Iterate& operator=(const Iterate&) = delete;
  virtual ~Iterate() = default;

  [[nodiscard]] virtual double predict(Index row) const = 0;
  /// One step, where the gradient of the loss is the mean over the batch of slope * row.
  virtual void step(Indices batch, const double* slopes, double size) = 0;

  virtual Point position() = 0;
  /// The mean of the iterates since `restart_mean`, before which none is kept.
  virtual Point mean() = 0;
  virtual void restart_mean() = 0;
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

/// Steps in a frame, whose last gain is the intercept's, each at the cost of its rows' entries.
/// The penalty is paid, and the mean sampled, once in `period` steps.
std::unique_ptr<Iterate> framed_iterate(const Rows& rows, const Point& start,
                                        const Regularizer& regularizer, const Frame& frame,
                                        Index period);

}  // namespace pyoptim
