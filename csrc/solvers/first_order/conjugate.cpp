// Gradient steps in scaled variables, with the momentum of Polak and Ribiere and a line search.
#include <utility>

#include "objective/problem_sum.hpp"
#include "solvers/first_order/walk.hpp"
#include "solvers/line_search.hpp"

namespace pyoptim {
namespace {

class Conjugates {
 public:
  Conjugates(Problem& problem, const Point& gains, Point& x)
      : regularizer_(&problem.regularizer()),
        sum_(loss_sum_of(problem)),
        gains_(&gains),
        x_(&x),
        loss_(sum_->move_to(x)),
        gradient_(x.size()),
        direction_(x.size()) {}

  /// Nothing, with x as it was, if the step would not lead down.
  std::optional<Assessment> step() {
    const double first_slope = turn();
    if (!(first_slope < 0 && first_slope > -infinity)) return std::nullopt;
    Point& x = *x_;
    const double ridge = regularizer_->curvature();
    const LinePoint penalty{ridge * dot(x, direction_), ridge * dot(direction_, direction_)};
    const auto look = [&](double step) {
      const LinePoint own = sum_->look(step);
      return LinePoint{own.slope + penalty.slope + (step * penalty.curvature),
                       own.curvature + penalty.curvature};
    };
    sum_->aim(direction_);
    const double step = find_level(look, first_slope, -0.01 * first_slope);
    LossValue there = sum_->settle(step);
    const double rise =
        (there.value - loss_.value) + (step * (penalty.slope + (step * penalty.curvature / 2)));
    if (!(rise <= 1e-13 * loss_.value)) return std::nullopt;
    add_scaled(step, direction_, x);
    stride_ *= step;
    last_step_ = step;
    loss_ = std::move(there);
    return Assessment{loss_.value + regularizer_->value(x),
                      regularizer_->violation(x, loss_.gradient)};
  }

 private:
  /// Sets the direction, at the length that suited the last one, and returns the slope along it.
  double turn() {
    const Point& gains = *gains_;
    Point gradient = loss_.gradient;
    add_scaled(regularizer_->curvature(), *x_, gradient);
    Point scaled(gradient.size());
    std::ranges::transform(gains, gradient, scaled.begin(), std::multiplies());
    const double length = dot(scaled, gradient);
    const double momentum = std::max((length - dot(scaled, gradient_)) / last_length_, 0.0);
    for (Index j = 0; j < std::ssize(scaled); ++j) {
      direction_[j] = (momentum * last_step_ * direction_[j]) - (stride_ * scaled[j]);
    }
    last_length_ = length;
    gradient_ = std::move(gradient);
    return dot(gradient_, direction_);
  }

  const Regularizer* regularizer_;
  std::unique_ptr<LossSum> sum_;
  const Point* gains_;
  Point* x_;
  LossValue loss_;
  Point gradient_;
  Point direction_;
  double last_length_ = infinity;
  double stride_ = 1;
  double last_step_ = 1;
};

}  // namespace

std::optional<Status> follow_conjugates(Problem& problem, const Point& gains, Tracker& tracker,
                                        Point& x) {
  Conjugates conjugates(problem, gains, x);
  while (auto found = conjugates.step()) {
    // The predictions have been updated, not recomputed, so they cannot vouch for the end.
    const bool last = tracker.within_tolerance(*found) || tracker.near_floor(*found);
    if (last) found = problem.assess(x);
    tracker.count(1);
    if (tracker.recording()) tracker.record(x, *found);
    const auto status = tracker.report_descent(x, *found);
    if (status || last) return status;
  }
  return std::nullopt;
}

}  // namespace pyoptim
