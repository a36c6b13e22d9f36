#include "solvers/newton/iterate.hpp"

#include "solvers/line_search.hpp"

namespace pyoptim::newton {

Iterate::Iterate(LossSum& sum, Directions& directions, Point x, LossValue here)
    : sum_(&sum), directions_(&directions), x_(std::move(x)) {
  adopt(std::move(here));
}

void Iterate::adopt(LossValue here) {
  loss_ = std::move(here);
  const auto ridge = directions_->ridge();
  gradient_.resize(x_.size());
  for (Index j = 0; j < std::ssize(x_); ++j) gradient_[j] = ridge[j] * x_[j];
  penalty_ = dot(gradient_, x_) / 2;
  add_scaled(1, loss_.gradient, gradient_);
  excess_.reset();
}

double Iterate::excess() {
  if (!excess_) excess_ = directions_->excess(gradient_);
  return *excess_;
}

void Iterate::step() {
  excess();
  Point direction = directions_->next(*sum_, gradient_, loss_.curved_rows);
  for (double& entry : direction) entry *= stride_;
  const double first_slope = dot(gradient_, direction);
  Point change = gradient_;
  const double step = follow(direction, 0.03, true);
  const double best = stride_ * step * first_slope / (first_slope - dot(gradient_, direction));
  stride_ = best > 1 ? 1 + (0.5 * (std::min(best, 3.0) - 1)) : 1;
  for (Index j = 0; j < std::ssize(x_); ++j) {
    direction[j] *= step;
    change[j] = gradient_[j] - change[j];
  }
  directions_->learn(std::move(direction), std::move(change), best);
}

double Iterate::follow(const Point& direction, double accuracy, bool trusted) {
  const double first_slope = dot(gradient_, direction);
  if (first_slope >= 0 || !std::isfinite(first_slope)) {
    excess_.reset();
    return 0;
  }
  const auto ridge = directions_->ridge();
  RidgeLine penalty;
  for (Index j = 0; j < std::ssize(x_); ++j) {
    penalty.slope += ridge[j] * direction[j] * x_[j];
    penalty.curvature += ridge[j] * direction[j] * direction[j];
  }
  const auto rises = [&](const LossValue& there, double step) {
    const double rise = (there.value - loss_.value) + penalty.rise(step);
    return !(rise <= 1e-12 * (std::abs(loss_.value) + penalty_));
  };
  const auto look = [&](double step) { return penalty.added_to(sum_->look(step), step); };

  double step = 1;
  LossValue there;
  // Dense rows cost one read for both the predictions and the gradient, if the step is known.
  bool landed = trusted && sum_->workload().pairs == 0;
  if (landed) {
    there = sum_->leap(direction);
    const double slope = dot(there.gradient, direction) + penalty.slope + penalty.curvature;
    landed = std::abs(slope) <= -15 * accuracy * first_slope;
  } else {
    sum_->aim(direction);
  }
  if (!landed) {
    step = find_level(look, first_slope, -accuracy * first_slope);
    there = sum_->settle(step);
  }
  for (int cuts_left = 16; step > 0 && rises(there, step); --cuts_left) {
    step = cuts_left > 0 ? step / 8 : 0;
    there = sum_->settle(step);
  }
  add_scaled(step, direction, x_);
  adopt(std::move(there));
  return step;
}

}  // namespace pyoptim::newton
