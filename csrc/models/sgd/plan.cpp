#include "models/sgd/plan.hpp"

#include "linalg/moments.hpp"
#include "models/sgd/absent.hpp"
#include "models/sgd/sketch.hpp"

namespace pyoptim {
namespace {

void count_rows(const Rows& rows, const SgdData& data, SgdState& state, const Team& team) {
  merge_into(state.columns, column_moments(rows, data.weights, team));
  const Rows targets(DenseView<double>{data.targets.data(), rows.count(), 1}, team);
  const bool classifies = !data.class_weights.empty();
  if (!classifies) merge_into(state.targets, column_moments(targets, data.weights, team));
  double total = 0;
  for (Index row = 0; row < rows.count(); ++row) {
    const double of_class =
        classifies ? data.class_weights[static_cast<Index>(data.targets[row])] : 1;
    total += of_class * (data.weights.empty() ? 1 : data.weights[row]);
  }
  const auto count = static_cast<double>(rows.count() - std::ssize(data.held_out));
  merge_into(state.weights, {count, {total / count}, {0}});
}

/// Slope over residual, at a residual as large as the targets' spread. A loss whose slope is
/// bounded then takes steps on the targets' own scale.
double typical_curvature(const SgdOptions& options, const Moments& targets) {
  const LossTraits traits = traits_of(options.loss);
  if (traits.classifies || !traits.bounded_slope) return traits.most_curvature;
  const double offset = options.fit_intercept ? 0 : targets.means[0];
  const double spread = std::sqrt(targets.variances[0] + (offset * offset));
  if (spread == 0) return traits.most_curvature;
  const double residual = std::max(spread, 2 * options.loss.width);
  return with_loss(options.loss, [&](const auto& loss) { return loss.slope(residual, 0); }) /
         residual;
}

/// The mean number of non-zero values in a row, from a sample, and at least 1. Values are counted
/// rather than entries, so that dense and sparse storage give the same model.
double values_per_row(const Rows& rows) {
  const Index sampled = std::min<Index>(rows.count(), 64);
  double values = 0;
  for (Index k = 0; k < sampled; ++k) {
    rows.for_entries(k * rows.count() / sampled,
                     [&](Index, double value) { values += static_cast<double>(value != 0); });
  }
  return std::max(values / sampled, 1.0);
}

/// One long problem would leave all cores but one idle. The choice must not depend on the threads
/// at hand, or the result would. An average of two would spoil the zeros of an L1 penalty.
bool repays_halving(Index training_rows, double row_values, const SgdData& data,
                    const SgdOptions& options) {
  const SgdSteps& steps = options.steps;
  const bool long_enough =
      training_rows / steps.batch_size >= 8192 && training_rows * row_values >= 2e5;
  return long_enough && data.class_weights.size() <= 2 && steps.shuffle &&
         steps.average_from == 0 && options.penalty.l1 == 0 && options.stopping.max_epochs >= 5;
}

struct TypicalRow {
  double curvature;
  /// The share of its columns' curvature that comes from the penalty.
  double of_penalty;
};

/// Centres the columns and sets their gains. `totals` start as those of any absent columns.
TypicalRow fit_frame(Framing& framing, const Moments& columns, const GainRule rule,
                     GainTotals& totals) {
  Frame& frame = framing.frame;
  const Index count = std::ssize(columns.means);
  frame.centred = rule.centred(columns);
  if (!frame.centred.empty()) frame.centre.resize(count);
  for (const Index j : frame.centred) frame.centre[j] = columns.means[j];
  frame.gains.resize(count);
  totals.add(rule.fill(columns.means.data(), columns.variances.data(), frame.gains));
  const double if_shared = totals.largest_gain * totals.bends;
  const double of_penalty =
      rule.ridge > 0 && totals.shares > 0 ? rule.ridge * totals.gained_shares / totals.shares : 0;
  // One gain for all spares each step a second array. It is taken if no column's step halves.
  if (totals.largest_gain == 0 || if_shared > 2 * totals.shares) return {totals.shares, of_penalty};
  frame.gains = {};
  framing.common_gain = totals.largest_gain;
  return {if_shared, of_penalty};
}

StepPlan automatic_plan(const Rows& rows, const SgdData& data, const SgdOptions& options,
                        SgdState& state, AbsentColumns* absent, const Team& team) {
  count_rows(rows, data, state, team);
  require(state.columns.count > 0, "The rows to train on all have a weight of zero.");
  if (options.penalty.l2 == 0)
    require_no_underflow(state.columns, absent != nullptr ? absent->present_columns() : Indices());
  const double loss_curvature = typical_curvature(options, state.targets);
  const double mean_weight = state.weights.means[0] > 0 ? state.weights.means[0] : 1;
  Framing framing;
  // The penalty touches every column, so it is paid only as often as the steps have earned.
  const double row_values = values_per_row(rows);
  const Index width = absent != nullptr ? absent->width() : rows.columns();
  const auto period_rows = static_cast<Index>(std::max(32.0, 8 * width / row_values));
  framing.period = divide_up(period_rows, options.steps.batch_size);
  const GainRule rule{loss_curvature * mean_weight, 2 * options.penalty.l2, options.fit_intercept};
  GainTotals totals =
      absent != nullptr ? absent->count_to(state.columns.count, rule) : GainTotals();
  const TypicalRow typical = fit_frame(framing, state.columns, rule, totals);
  framing.intercept_gain = options.fit_intercept ? 1 / rule.curvature : 0;
  const double row_curvature = std::max(typical.curvature + (options.fit_intercept ? 1 : 0), 1.0);
  Point norms = rows.norms(framing.frame, team);
  for (double& norm : norms)
    norm = loss_curvature * ((framing.common_gain * norm) + framing.intercept_gain);

  // The first step all but fits a typical row. It starts to decay after some multiple of the steps
  // in which a direction of typical curvature is learned.
  const SgdSteps& asked = options.steps;
  const Index training_rows = rows.count() - std::ssize(data.held_out);
  double hold = 10 * row_curvature;
  if (options.stopping.streaming) {
    // No wind-down will remove a stream's noise. Where the penalty rules, steps can fall as 1 / t.
    const double midway = state.steps + (0.5 * training_rows / asked.batch_size);
    hold = row_curvature / (1 + (2 * std::pow(typical.of_penalty, 2) * midway / row_curvature));
  }
  StepRule steps{100 * asked.eta0 / row_curvature * std::pow(hold, asked.power), hold, asked.power};
  const bool halved = repays_halving(training_rows, row_values, data, options);
  if (!options.stopping.streaming) {
    const Index epoch = divide_up(training_rows, asked.batch_size * (halved ? 2 : 1));
    steps.horizon = state.steps + (options.stopping.later_rows / asked.batch_size) +
                    (static_cast<double>(options.stopping.max_epochs) * epoch);
  }
  const bool forgetful = options.stopping.max_epochs == 1 && width > narrowest_thin &&
                         width > 256 * row_values && repays_forgetting(totals, rule, width);
  return {steps, RowRule::capped, std::move(norms), std::move(framing), halved, rule, forgetful};
}

}  // namespace

StepPlan plan_steps(const Rows& rows, const SgdData& data, const SgdOptions& options,
                    SgdState& state, AbsentColumns* absent, const Team& team) {
  const SgdSteps& asked = options.steps;
  if (asked.schedule == Schedule::automatic)
    return automatic_plan(rows, data, options, state, absent, team);
  StepPlan plan;
  plan.steps.scale = asked.eta0;
  if (asked.schedule == Schedule::optimal) {
    require(asked.alpha > 0, "alpha must be above 0, since learning_rate='optimal' divides by it.");
    plan.steps = {1 / asked.alpha, std::pow(asked.alpha, -0.75), 1};
  } else if (asked.schedule == Schedule::inverse_scaling) {
    plan.steps.power = asked.power;
  } else if (asked.schedule == Schedule::aggressive || asked.schedule == Schedule::aggressive_2) {
    require(
        options.loss.type == LossType::hinge || options.loss.type == LossType::epsilon_insensitive,
        "learning_rate 'pa1' and 'pa2' need the loss 'hinge' or 'epsilon_insensitive'.");
    plan.row_rule =
        asked.schedule == Schedule::aggressive ? RowRule::aggressive : RowRule::aggressive_2;
    plan.norms = rows.norms({}, team);
  }
  return plan;
}

}  // namespace pyoptim
