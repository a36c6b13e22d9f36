#include "solvers/newton/iterate.hpp"

namespace pyoptim::newton {
namespace {

/// A step at which the slope is at most `enough` in size, by Newton's rule inside a bracket.
template <class Look>
double find_level(const Look& look, double first_slope, double enough) {
  constexpr int most_looks = 40;
  double low = 0;
  double high = infinity;
  double low_slope = first_slope;
  double high_slope = 0;
  double step = 1;
  for (int looks = 0; looks < most_looks; ++looks) {
    const auto [slope, curvature] = look(step);
    if (std::abs(slope) <= enough) return step;
    (slope < 0 ? low : high) = step;
    (slope < 0 ? low_slope : high_slope) = slope;
    const double width = high - low;
    if (width <= 1e-14 * low) break;
    const double next = step - (slope / curvature);
    if (high == infinity) {
      step = next > low && next < 10 * low ? next : 10 * low;
    } else if (next > low && next < high && looks % 4 != 3) {
      step = next;
    } else {
      const double secant = low_slope / (low_slope - high_slope);
      step = low + (width * (low > 0 && secant >= 0 ? std::clamp(secant, 0.1, 0.9) : 0.1));
    }
  }
  return low > 0 ? low : step;
}

}  // namespace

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
  Point change = gradient_;
  const double step = follow(direction, 0.03, trusting_);
  for (Index j = 0; j < std::ssize(x_); ++j) {
    direction[j] *= step;
    change[j] = gradient_[j] - change[j];
  }
  directions_->learn(std::move(direction), std::move(change));
}

double Iterate::follow(const Point& direction, double accuracy, bool trusted) {
  const double first_slope = dot(gradient_, direction);
  if (!(first_slope < 0 && std::isfinite(first_slope))) {
    excess_.reset();
    return 0;
  }
  const auto ridge = directions_->ridge();
  LinePoint penalty;
  for (Index j = 0; j < std::ssize(x_); ++j) {
    penalty.slope += ridge[j] * direction[j] * x_[j];
    penalty.curvature += ridge[j] * direction[j] * direction[j];
  }
  const auto rises = [&](const LossValue& there, double step) {
    const double rise =
        (there.value - loss_.value) + (step * (penalty.slope + (step * penalty.curvature / 2)));
    return !(rise <= 1e-12 * (std::abs(loss_.value) + penalty_));
  };
  const auto look = [&](double step) {
    const LinePoint own = sum_->look(step);
    return LinePoint{own.slope + penalty.slope + (step * penalty.curvature),
                     own.curvature + penalty.curvature};
  };

  double step = 1;
  LossValue there;
  // Dense rows cost one read for both the predictions and the gradient, if the step is known.
  bool landed = trusted && sum_->workload().pairs == 0;
  if (landed) {
    there = sum_->leap(direction);
    const double slope = dot(there.gradient, direction) + penalty.slope + penalty.curvature;
    landed = std::abs(slope) <= -10 * accuracy * first_slope;
  } else {
    sum_->aim(direction);
  }
  if (!landed) {
    step = find_level(look, first_slope, -accuracy * first_slope);
    there = sum_->settle(step);
  }
  while (step > 0 && rises(there, step)) {
    step = step > 1e-12 ? step / 8 : 0;
    there = sum_->settle(step);
  }
  trusting_ = std::abs(step - 1) < 0.3;
  add_scaled(step, direction, x_);
  adopt(std::move(there));
  return step;
}

}  // namespace pyoptim::newton
