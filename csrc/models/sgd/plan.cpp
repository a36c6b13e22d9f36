#include "models/sgd/plan.hpp"

#include "linalg/moments.hpp"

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

/// The penalty touches every column, so it is paid only as often as the steps have earned. Values
/// are counted rather than entries, so that dense and sparse storage give the same model.
Index penalty_period(const Rows& rows, Index batch_size) {
  constexpr Index least_rows = 16;
  const Index sampled = std::min<Index>(rows.count(), 64);
  Index values = sampled;
  for (Index k = 0; k < sampled; ++k) {
    rows.for_entries(k * rows.count() / sampled,
                     [&](Index, double value) { values += static_cast<Index>(value != 0); });
  }
  return divide_up(std::max(least_rows, 4 * rows.columns() * sampled / values), batch_size);
}

StepPlan automatic_plan(const Rows& rows, const SgdData& data, const SgdOptions& options,
                        SgdState& state, const Team& team) {
  count_rows(rows, data, state, team);
  require(state.columns.count > 0, "The rows to train on all have a weight of zero.");
  const double loss_curvature = typical_curvature(options, state.targets);
  const double curvature =
      loss_curvature * (state.weights.means[0] > 0 ? state.weights.means[0] : 1);
  Frame frame{Point(rows.columns()), {}, {}};
  double row_curvature = options.fit_intercept ? 1 : 0;  // of a typical row, in the frame
  for (Index j = 0; j < rows.columns(); ++j) {
    const double mean = state.columns.means[j];
    double spread = state.columns.variances[j];
    // Such a mean needs a fifth of the rows to have the column, so centring keeps sparse steps
    // cheap.
    if (options.fit_intercept && 4 * mean * mean > spread) {
      frame.centre.resize(rows.columns());
      frame.centre[j] = mean;
      frame.centred.push_back(j);
    } else {
      spread += mean * mean;
    }
    const double gain = 1 / ((curvature * spread) + (2 * options.penalty.l2));
    frame.gains[j] = std::isfinite(gain) ? gain : 0;
    row_curvature += curvature * spread * frame.gains[j];
  }
  if (options.fit_intercept) frame.gains.push_back(1 / curvature);
  Point norms = rows.norms(frame, team);
  for (double& norm : norms)
    norm = loss_curvature * (norm + (options.fit_intercept ? 1 / curvature : 0));

  // The first step all but fits a typical row. It starts to decay after ten times the steps in
  // which a direction of typical curvature is learned.
  row_curvature = std::max(row_curvature, 1.0);
  const SgdSteps& asked = options.steps;
  const double hold = 10 * row_curvature;
  StepRule steps{100 * asked.eta0 / row_curvature * std::pow(hold, asked.power), hold, asked.power};
  if (!options.stopping.streaming) {
    const Index epoch = divide_up(rows.count() - std::ssize(data.held_out), asked.batch_size);
    steps.horizon = state.steps + (static_cast<double>(options.stopping.max_epochs) * epoch);
  }
  return {steps, RowRule::capped, std::move(norms), std::move(frame),
          penalty_period(rows, asked.batch_size)};
}

}  // namespace

StepPlan plan_steps(const Rows& rows, const SgdData& data, const SgdOptions& options,
                    SgdState& state, const Team& team) {
  const SgdSteps& asked = options.steps;
  if (asked.schedule == Schedule::automatic)
    return automatic_plan(rows, data, options, state, team);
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
    plan.norms = rows.norms({Point(rows.columns(), 1.0), {}, {}}, team);
  }
  return plan;
}

}  // namespace pyoptim
