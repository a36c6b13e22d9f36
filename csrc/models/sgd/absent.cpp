#include "models/sgd/absent.hpp"

#include <array>
#include <utility>

#include "models/sgd/sketch.hpp"

namespace pyoptim {
namespace {

constexpr Index block = 1024;
using Block = std::array<double, block>;

/// Leaves zeros in their places.
Point take_out(Point& values, Indices places) {
  Point taken = gather(values, places);
  for (const Index place : places) values[place] = 0;
  return taken;
}

/// The listed columns, or else the centred ones, which move whether or not a row has them.
std::vector<Index> always_present(const SgdState& state, const SgdOptions& options) {
  const GainRule rule{.may_centre =
                          options.fit_intercept && options.steps.schedule == Schedule::automatic};
  return state.listed.empty() ? rule.centred(state.columns) : state.listed;
}

/// The results of `body(first, count)` for each block of columns.
template <class Body>
auto by_blocks(Index width, const Team& team, const Body& body) {
  std::vector<decltype(body(0, 0))> results(divide_up(width, block));
  team.for_ranges(width, 32 * block, 1, [&](Index begin, Index end, int) {
    for (Index first = begin; first < end; first += block) {
      results[first / block] = body(first, std::min(block, end - first));
    }
  });
  return results;
}

}  // namespace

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
      present_(rows, team, always_present(state, options)),
      any_weight_(!state.iterates.empty()),
      weights_(std::exchange(state.iterates, {})) {
  if (has_all_moments(state, width())) {
    moments_ = std::move(state.columns);
    state.columns = {moments_.count, take_out(moments_.means, present_.columns()),
                     take_out(moments_.variances, present_.columns())};
  } else {
    align_moments(state, present_.columns());
  }
  grow_with_zeros(weights_, problems * stride());
  if (!any_weight_) return;
  state.iterates.resize(problems * (stride() - width() + std::ssize(present_.columns())));
  double* next = state.iterates.data();
  for_present([&](double& weight) { *next++ = std::exchange(weight, 0); });
}

GainTotals AbsentColumns::count_to(double rows, const GainRule& rule) {
  if (moments_.means.empty()) return {.largest_gain = rule.gain(0)};
  const double share = (rows - std::exchange(moments_.count, rows)) / rows;
  const auto count_block = [&, share](Index first, Index count) {
    double* __restrict means = &moments_.means[first];
    double* __restrict variances = &moments_.variances[first];
    for (Index k = 0; k < count; ++k) merge_column(means[k], variances[k], share, 0, 0);
    Block gains;  // NOLINT(*-init): filled below
    return rule.fill(means, variances, std::span(gains).first(count));
  };
  GainTotals totals;
  for (const GainTotals& part : by_blocks(width(), *team_, count_block)) totals.add(part);
  return totals;
}

std::vector<Assessment> AbsentColumns::pay(const StepPlan& plan, Index t, Index count) {
  const Regularizer regularizer(options_->penalty);
  Point sizes(count);
  fill_steps(plan.steps, t, sizes);
  const double length = std::reduce(sizes.begin(), sizes.end());
  simd::Decay decay{1, length * regularizer.l1(), 0, 1};
  const bool own_gains = plan.framing && !plan.framing->frame.gains.empty();
  if (plan.framing) {
    decay.stiffness = length * regularizer.curvature();
    decay.gain = own_gains ? plan.gain_rule.gain(0) : plan.framing->common_gain;
  } else {
    for (const double size : sizes)
      decay.factor *= std::max(1 - (size * regularizer.curvature()), 0.0);
  }
  const auto decay_weights = simd::routines<double>().decay_weights;
  std::vector<Assessment> found(problems_);
  for (Index problem = 0; any_weight_ && problem < problems_; ++problem) {
    const auto parts = by_blocks(width(), *team_, [&](Index first, Index size) {
      double* weights = &weights_[(problem * stride()) + first];
      if (!own_gains || moments_.means.empty()) return decay_weights(decay, nullptr, size, weights);
      Block gains;  // NOLINT(*-init): filled below
      plan.gain_rule.fill(&moments_.means[first], &moments_.variances[first],
                          std::span(gains).first(size));
      return decay_weights(decay, gains.data(), size, weights);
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
  const auto widen = [&](const Point& narrow) {
    const double* next = narrow.data();
    for_present([&](double& weight) { weight = *next++; });
  };
  if (!state.means.empty()) {
    widen(state.means);
    state.means = weights_;
  }
  widen(state.iterates);
  state.iterates = std::move(weights_);
  const Indices present = present_.columns();
  Moments& columns = state.columns;
  if (!moments_.means.empty()) {
    scatter(columns.means, present, moments_.means);
    scatter(columns.variances, present, moments_.variances);
    columns.means = std::move(moments_.means);
    columns.variances = std::move(moments_.variances);
  } else if (columns.count > 0) {
    state.listed.assign(present.begin(), present.end());
  }
}

}  // namespace pyoptim
