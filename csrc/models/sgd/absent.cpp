#include "models/sgd/absent.hpp"

#include <array>
#include <utility>

#include "linalg/moments.hpp"

namespace pyoptim {
namespace {

constexpr Index block = 512;
using Block = std::array<double, block>;

/// Leaves zeros in their places.
Point take_out(Point& values, Indices places) {
  Point taken = gather(values, places);
  for (const Index place : places) values[place] = 0;
  return taken;
}

Point put_back(Point all, Indices places, const Point& values) {
  for (Index k = 0; k < std::ssize(places); ++k) all[places[k]] = values[k];
  return all;
}

/// A centred column moves at every step, whether or not the row has it.
std::vector<Index> centred_columns(const Moments& earlier, const SgdOptions& options) {
  const GainRule rule{.may_centre =
                          options.fit_intercept && options.steps.schedule == Schedule::automatic};
  return rule.centred(earlier);
}

/// The results of `body(first, count)` for each block of columns.
template <class Body>
auto by_blocks(Index width, const Team& team, const Body& body) {
  std::vector<decltype(body(0, 0))> results(divide_up(width, block));
  team.for_ranges(width, 16 * block, 4, [&](Index begin, Index end, int) {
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

AbsentColumns::AbsentColumns(const Rows& rows, Index problems, SgdState& state,
                             const SgdOptions& options, const Team& team)
    : options_(&options),
      team_(&team),
      problems_(problems),
      present_(rows, team, centred_columns(state.columns, options)),
      any_weight_(!state.iterates.empty()),
      weights_(std::exchange(state.iterates, {})),
      moments_(std::exchange(state.columns, {})) {
  for (Index problem = 0; problem < problems; ++problem) {
    for (const Index j : present_.columns()) places_.push_back((problem * stride()) + j);
    if (options.fit_intercept) places_.push_back((problem * stride()) + width());
  }
  if (any_weight_) state.iterates = take_out(weights_, places_);
  grow_with_zeros(weights_, problems * stride());
  if (moments_.count == 0) return;
  state.columns = {moments_.count, take_out(moments_.means, present_.columns()),
                   take_out(moments_.variances, present_.columns())};
}

GainTotals AbsentColumns::count_to(double rows, const GainRule& rule) {
  rule_ = rule;
  grow_with_zeros(moments_.means, width());
  grow_with_zeros(moments_.variances, width());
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
  double decay = 1;
  for (const double size : sizes) decay *= std::max(1 - (size * regularizer.curvature()), 0.0);
  const double owed = length * regularizer.l1();
  const double stiffness = length * regularizer.curvature();
  std::vector<Assessment> found(problems_);
  for (Index problem = 0; any_weight_ && problem < problems_; ++problem) {
    const auto pay_block = [&](Index first, Index size) {
      double* __restrict weights = &weights_[(problem * stride()) + first];
      if (plan.framing) {
        Block gains;  // NOLINT(*-init): filled below
        if (plan.framing->frame.gains.empty()) {
          gains.fill(plan.framing->common_gain);
        } else {
          rule_.fill(&moments_.means[first], &moments_.variances[first],
                     std::span(gains).first(size));
        }
        for (Index k = 0; k < size; ++k)
          weights[k] = shrink(weights[k], owed * gains[k]) / (1 + (stiffness * gains[k]));
      } else {
        for (Index k = 0; k < size; ++k) weights[k] = shrink(decay * weights[k], owed);
      }
      const std::span<const double> paid(weights, size);
      return Assessment{regularizer.value(paid), largest_magnitude(paid)};
    };
    double largest = 0;
    for (const auto& [value, magnitude] : by_blocks(width(), *team_, pay_block)) {
      found[problem].value += value;
      largest = std::max(largest, magnitude);
    }
    found[problem].optimality = regularizer.least_slope(0, largest, 0);
  }
  return found;
}

void AbsentColumns::restore(SgdFit& fit) {
  Point copy;
  grow_with_zeros(copy, std::ssize(weights_));
  if (any_weight_) std::ranges::copy(weights_, copy.begin());
  fit.state.iterates = put_back(std::move(copy), places_, fit.state.iterates);
  fit.model = put_back(std::move(weights_), places_, fit.model);
  if (!fit.state.means.empty()) fit.state.means = fit.model;
  Moments& columns = fit.state.columns;
  if (columns.count == 0) return;
  columns.means = put_back(std::move(moments_.means), present_.columns(), columns.means);
  columns.variances =
      put_back(std::move(moments_.variances), present_.columns(), columns.variances);
}

}  // namespace pyoptim
