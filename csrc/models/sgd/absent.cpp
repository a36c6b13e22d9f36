#include "models/sgd/absent.hpp"

#include <utility>

#include "models/sgd/sketch.hpp"

namespace pyoptim {

bool AbsentColumns::repaid(const Rows& rows, const SgdOptions& options, const SgdState& state) {
  const bool one_payment = options.stopping.max_epochs == 1 && options.steps.average_from == 0;
  const bool all_zero = state.iterates.empty() && state.means.empty();
  return is_thinly_filled(rows.view()) && (one_payment || all_zero);
}

template <class Visit>
void AbsentColumns::for_present(const Visit& visit) {
  for (Index problem = 0; problem < problems_; ++problem) {
    double* weights = &weights_[problem * stride()];
    for (const Index j : present_.columns()) visit(weights[j]);
    if (options_->fit_intercept) visit(weights[width()]);
  }
}

AbsentColumns::AbsentColumns(const Rows& rows, Index problems, SgdState& state,
                             const SgdOptions& options, const Team& team)
    : options_(&options),
      team_(&team),
      problems_(problems),
      present_(rows, team, known_columns(state)),
      any_weight_(!state.iterates.empty()),
      weights_(std::exchange(state.iterates, {})) {
  align_moments(state, present_.columns());
  grow_with_zeros(weights_, problems * stride());
  if (!any_weight_) return;
  state.iterates.resize(problems * (stride() - width() + std::ssize(present_.columns())));
  double* next = state.iterates.data();
  for_present([&](double& weight) { *next++ = std::exchange(weight, 0); });
}

std::vector<Assessment> AbsentColumns::pay(const StepPlan& plan, Index t, Index count) {
  constexpr Index block = 32'768;
  const Regularizer regularizer(options_->penalty);
  Point sizes(count);
  fill_steps(plan.steps, t, sizes);
  double length = std::reduce(sizes.begin(), sizes.end());
  simd::Decay decay{1, 0, 1};
  if (plan.framing) {
    length *=
        plan.framing->frame.gains.empty() ? plan.framing->common_gain : plan.gain_rule.gain(0);
    decay.after = 1 / (1 + (length * regularizer.curvature()));
  } else {
    for (const double size : sizes)
      decay.before *= std::max(1 - (size * regularizer.curvature()), 0.0);
  }
  decay.owed = length * regularizer.l1();
  std::vector<Assessment> found(problems_);
  std::vector<simd::Magnitudes> parts(divide_up(width(), block));
  for (Index problem = 0; any_weight_ && problem < problems_; ++problem) {
    const auto own = std::span(weights_).subspan(problem * stride(), width());
    team_->for_each(std::ssize(parts), 0.5 * width(), [&](Index part, int) {
      const auto paid = slice(own, part * block, block);
      parts[part] = simd::routines<double>().decay_weights(decay, std::ssize(paid), paid.data());
    });
    double largest = 0;
    for (const simd::Magnitudes& part : parts) {
      found[problem].value += regularizer.value(part.sum, part.squares);
      largest = std::max(largest, part.largest);
    }
    require_finite_start(std::isfinite(found[problem].value));
    found[problem].optimality = regularizer.least_slope(0, largest, 0);
  }
  return found;
}

void AbsentColumns::restore(SgdState& state) {
  const auto put_back = [&](const Point& narrow) {
    const double* next = narrow.data();
    for_present([&](double& weight) { weight = *next++; });
  };
  if (!state.means.empty()) {
    put_back(state.means);
    state.means = weights_;
  }
  put_back(state.iterates);
  state.iterates = std::move(weights_);
  if (state.columns.count > 0)
    state.listed.assign(present_.columns().begin(), present_.columns().end());
}

}  // namespace pyoptim
