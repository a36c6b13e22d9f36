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
        direction_(x.size()),
        fresh_(assess()) {}

  /// Nothing, with x as it was, if the step would not lead down.
  std::optional<Assessment> step() {
    const double first_slope = turn();
    if (first_slope >= 0 || !std::isfinite(first_slope)) return std::nullopt;
    Point& x = *x_;
    const double ridge = regularizer_->curvature();
    const RidgeLine penalty{ridge * dot(x, direction_), ridge * dot(direction_, direction_)};
    const auto look = [&](double step) { return penalty.added_to(sum_->look(step), step); };
    sum_->aim(direction_);
    const double step = find_level(look, first_slope, -0.01 * first_slope);
    LossValue there = sum_->settle(step);
    const double rise = (there.value - loss_.value) + penalty.rise(step);
    if (!(rise <= 1e-13 * loss_.value)) return std::nullopt;
    add_scaled(step, direction_, x);
    stride_ *= step;
    last_step_ = step;
    loss_ = std::move(there);
    return assess();
  }

  /// Steps update the predictions, whose rounding stays in proportion to what they once were.
  [[nodiscard]] bool is_stale(const Assessment& found) const {
    return found.optimality < 1e-5 * fresh_.optimality || found.value < 1e-5 * fresh_.value;
  }

  /// Recomputes the predictions.
  Assessment refresh() {
    loss_ = sum_->move_to(*x_);
    fresh_ = assess();
    return fresh_;
  }

 private:
  [[nodiscard]] Assessment assess() const {
    return {loss_.value + regularizer_->value(*x_), regularizer_->violation(*x_, loss_.gradient)};
  }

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
  Assessment fresh_;
  double last_length_ = infinity;
  double stride_ = 1;
  double last_step_ = 1;
};

}  // namespace

std::optional<Status> follow_conjugates(Problem& problem, const Point& gains, Tracker& tracker,
                                        Point& x) {
  Conjugates conjugates(problem, gains, x);
  while (auto found = conjugates.step()) {
    const double claimed = found->optimality;
    if (tracker.within_tolerance(*found)) {
      found = problem.assess(x);
      if (!tracker.within_tolerance(*found)) conjugates.refresh();
    } else if (conjugates.is_stale(*found) || tracker.near_floor(*found)) {
      found = conjugates.refresh();
    }
    const bool at_floor = found->optimality > 2 * claimed;
    tracker.count(1);
    if (tracker.recording()) tracker.record(x, *found);
    const auto status = tracker.report_descent(x, *found);
    if (status || at_floor) return status;
  }
  return std::nullopt;
}

}  // namespace pyoptim
