#include "solvers/first_order/steps.hpp"

namespace pyoptim {

void fill_steps(const StepRule rule, Index t, std::span<double> sizes) {
  const auto each = [&](const auto& formula) {
    // The conversion vectorises only from 32 bits.
    for (int k = 0, count = static_cast<int>(sizes.size()); k < count; ++k)
      sizes[k] = formula(sizes[k], static_cast<double>(t) + k);
  };
  std::ranges::fill(sizes, rule.scale);
  if (rule.power == 1) {
    each([&](double step, double at) { return step / (rule.offset + at); });
  } else if (rule.power == 0.5) {
    each([&](double step, double at) { return step / std::sqrt(rule.offset + at); });
  } else if (rule.power != 0) {
    each([&](double step, double at) { return step / std::pow(rule.offset + at, rule.power); });
  }
  if (rule.rate != 1) each([&](double step, double at) { return step * std::pow(rule.rate, at); });
  if (rule.horizon < infinity) {
    each([&](double step, double at) { return step * std::max(1 - (at / rule.horizon), 0.0); });
  }
}

double step_at(const StepRule& rule, Index iteration) {
  double step = 0;
  fill_steps(rule, iteration, {&step, 1});
  return step;
}

void check_step_rule(const StepRule& rule) {
  const double first = step_at(rule, 0);
  require(first > 0 && std::isfinite(first) && rule.offset > 0 && rule.power >= 0 &&
              rule.rate > 0 && rule.rate <= 1,
          "Steps must be finite and above zero, and must not grow.");
}

void check_update(const Update& update) {
  const auto is_decay = [](double beta) { return beta >= 0 && beta < 1; };
  if (const auto* momentum = std::get_if<MomentumUpdate>(&update)) {
    require(is_decay(momentum->beta), "The momentum must be from 0 up to, but not, 1.");
  } else if (const auto* adam = std::get_if<AdamUpdate>(&update)) {
    require(is_decay(adam->beta1) && is_decay(adam->beta2) && adam->epsilon > 0,
            "Adam's decays must be from 0 up to, but not, 1, and its epsilon above 0.");
  }
}

Stepper::Stepper(Point start, const Regularizer& regularizer, StepperOptions options)
    : regularizer_(regularizer),
      textbook_(options.gains.empty()),
      options_(std::move(options)),
      x_(std::move(start)),
      sum_(x_.size()) {
  options_.gains.resize(x_.size(), 1.0);
  if (std::holds_alternative<MomentumUpdate>(options_.update)) previous_ = x_;
  if (std::holds_alternative<AdamUpdate>(options_.update))
    slopes_ = squares_ = denominators_ = sum_;
}

template <class Policy>
void Stepper::move_all(const Point& gradient, const Policy& policy) {
  const Regularizer regularizer = regularizer_;  // a copy that stores to x cannot alias
  const auto sweep = [&](const auto& extra_slope, const auto& settle) {
    for (Index j = 0; j < std::ssize(x_); ++j) {
      const Move move = policy(j, gradient[j] + regularizer.slope(x_[j]) + extra_slope(x_[j]));
      x_[j] = settle(j, x_[j] + move.change, move.reach);
      sum_[j] += x_[j];
    }
  };
  const auto none = [](double) { return 0.0; };
  if (!regularizer.has_kinks()) {
    sweep(none, [](Index, double x, double) { return x; });
  } else if (options_.proximal) {
    sweep(none, [&](Index j, double x, double reach) { return regularizer.prox(j, x, reach); });
  } else {
    sweep([&](double x) { return regularizer.kink_slope(x); },
          [&](Index j, double x, double) { return regularizer.project(j, x); });
  }
}

void Stepper::step(const PlainUpdate&, const Point& gradient, double size) {
  move_all(gradient, [&](Index j, double slope) {
    const double reach = size * options_.gains[j];
    return Move{-reach * slope, reach};
  });
}

void Stepper::step(const MomentumUpdate& momentum, const Point& gradient, double size) {
  move_all(gradient, [&](Index j, double slope) {
    const double reach = size * options_.gains[j];
    const double velocity = x_[j] - previous_[j];
    previous_[j] = x_[j];
    return Move{(momentum.beta * velocity) - (reach * slope), reach};
  });
}

void Stepper::step(const AdamUpdate& adam, const Point& gradient, double size) {
  const double slope_weight = 1 - std::pow(adam.beta1, steps_);
  const double square_weight = 1 - std::pow(adam.beta2, steps_);
  move_all(gradient, [&](Index j, double slope) {
    slopes_[j] += (1 - adam.beta1) * (slope - slopes_[j]);
    squares_[j] += (1 - adam.beta2) * ((slope * slope) - squares_[j]);
    const double root = std::sqrt(squares_[j] / square_weight) + adam.epsilon;
    // Adam as written need not converge. It does if the denominator never falls (AMSGrad).
    denominators_[j] = textbook_ ? root : std::max(denominators_[j], root);
    const double reach = size * pace(j);
    return Move{-reach * slopes_[j] / slope_weight, reach};
  });
}

void Stepper::step(const Point& gradient, double size) {
  ++steps_;
  ++summed_;
  std::visit([&](const auto& update) { step(update, gradient, size); }, options_.update);
}

double Stepper::pace(Index j) const {
  const double gain = options_.gains[j];
  if (!denominators_.empty()) return std::sqrt(gain) / denominators_[j];
  const auto* momentum = std::get_if<MomentumUpdate>(&options_.update);
  return momentum == nullptr ? gain : gain / (1 - momentum->beta);
}

Point Stepper::mean() const {
  if (summed_ == 0) return x_;
  Point mean = sum_;
  for (Index j = 0; j < std::ssize(mean); ++j) mean[j] = regularizer_.project(j, mean[j] / summed_);
  return mean;
}

void Stepper::restart_mean() {
  std::ranges::fill(sum_, 0.0);
  summed_ = 0;
}

}  // namespace pyoptim
