#include "models/sgd/learner.hpp"

#include <utility>

namespace pyoptim {
namespace {

Point part_of(const Point& all, Index problem, Index size) {
  return {all.begin() + (problem * size), all.begin() + ((problem + 1) * size)};
}

std::string describe(Status status, Index epochs, double improvement, const SgdStopping& stopping) {
  switch (status) {
    case Status::no_improvement:
      return text("Stopped after ", epochs, " epochs, of which the last ", stopping.patience,
                  " did not improve by tol.");
    case Status::iteration_limit:
      return text("Reached max_iter after ", epochs, " epochs, before ", stopping.patience,
                  " running had failed to improve by tol; the last improved by ", improvement,
                  ". Raise max_iter or tol.");
    case Status::time_limit:
      return text("Reached max_time in epoch ", epochs, ". Raise max_time.");
    case Status::stopped_by_callback:
      return text("Stopped by the callback after ", epochs, " epochs.");
    default:
      return text("Made the ", epochs, epochs == 1 ? " epoch" : " epochs", " asked for.");
  }
}

}  // namespace

Learner::Learner(Index problem, const Examples& examples, const SgdData& data,
                 const SgdOptions& options, const StepPlan& plan, const SgdState& state)
    : problem_(problem),
      data_(&data),
      options_(&options),
      regularizer_(options.penalty),
      start_(part_of(state.iterates, problem,
                     examples.rows->columns() + static_cast<Index>(options.fit_intercept))),
      loop_{
          examples,
          plan.framing ? framed_iterate(*examples.rows, start_, regularizer_, *plan.framing)
                       : lazy_iterate(*examples.rows, start_, regularizer_, 0),
          options.steps.batch_size,
          plan.row_rule,
          plan.norms,
          {},
      },
      aside_(plan.aside.empty() ? Assessment() : plan.aside[problem]),
      rule_(plan.steps),
      first_step_(step_at(plan.steps, state.steps)),
      steps_(state.steps),
      rows_seen_(state.rows_seen) {
  if (options.steps.average_from > 0 && !state.averaged.empty()) {
    earlier_mean_ = part_of(state.means, problem, std::ssize(start_));
    earlier_averaged_ = state.averaged[problem];
  }
}

void Learner::train(Indices order, Index begin, Index end, Index chunk) {
  const Index batch = loop_.batch_size;
  const auto run_to = [&](Index stop) {
    loop_.run(order, begin, stop, rule_, steps_);
    steps_ += divide_up(stop - begin, batch);
    rows_seen_ += stop - begin;
    begin = stop;
  };
  // The loss can cost as much as the step. If it only goes into the history, a sample will do.
  const bool measured = chunk % 8 == 0 || (options_->stopping.tolerance && data_->held_out.empty());
  loop_.running_loss = measured ? std::optional(0.0) : std::nullopt;
  loss_count_ += measured ? end - begin : 0;
  const Index average_from = options_->steps.average_from;
  if (average_from > 0 && !averaging_since_ && rows_seen_ + end - begin >= average_from) {
    run_to(begin + (std::max<Index>(average_from - 1 - rows_seen_, 0) / batch * batch));
    loop_.iterate->restart_mean();
    averaging_since_ = steps_;
  }
  run_to(end);
  loss_sum_ += loop_.running_loss.value_or(0);
}

void Learner::absorb(Learner& twin) {
  const std::span<double> ours = loop_.iterate->coordinates();
  const std::span<double> theirs = twin.loop_.iterate->coordinates();
  for (Index j = 0; j < std::ssize(ours); ++j) ours[j] = theirs[j] = (ours[j] + theirs[j]) / 2;
  loss_sum_ += std::exchange(twin.loss_sum_, 0);
  loss_count_ += std::exchange(twin.loss_count_, 0);
  rows_seen_ += twin.rows_seen_;
  if (twin.status_) stop(*twin.status_);
}

void Learner::follow(const Learner& leader) {
  rule_ = leader.rule_;
  steps_ = leader.steps_;
  rows_seen_ = 0;
}

double Learner::penalty_of(const Point& x) const {
  return aside_.value + regularizer_.value(std::span(x).first(loop_.examples.rows->columns()));
}

Progress Learner::end_epoch() {
  const SgdStopping& stopping = options_->stopping;
  const Point x = loop_.iterate->position();
  const double loss =
      std::exchange(loss_sum_, 0) / std::max<Index>(std::exchange(loss_count_, 0), 1);
  const double objective = loss + penalty_of(x);
  double scale = 1;
  double watched = is_aggressive(loop_.rule) ? loss : objective;
  if (!data_->held_out.empty()) {
    watched = -held_out_score(x);
  } else if (options_->steps.schedule == Schedule::automatic) {
    // Otherwise small targets would stop a fit at once, and large ones never.
    if (epochs_ == 0) least_scale_ = std::min(objective, 1.0);
    scale = std::max(least_scale_, std::min(objective, best_));
  }
  latest_ = {problem_, ++epochs_, objective, std::max(best_ - watched, 0.0)};
  history_.add(latest_);
  if (!std::isfinite(objective)) {
    status_ = Status::diverged;
  } else if (stopping.tolerance) {
    if (watched > best_ - (*stopping.tolerance * scale) || scale == 0) {
      note_stall();
    } else {
      stalls_ = 0;
    }
  }
  best_ = std::min(best_, watched);
  if (epochs_ == stopping.max_epochs)
    stop(stopping.tolerance ? Status::iteration_limit : Status::budget_spent);
  return latest_;
}

void Learner::note_stall() {
  const Schedule schedule = options_->steps.schedule;
  // A stall may be only the noise of the steps, which shorter ones will show.
  if (schedule == Schedule::automatic) rule_.scale /= 2;
  if (++stalls_ < options_->stopping.patience) return;
  if (schedule == Schedule::adaptive && rule_.scale > 1e-6) {
    rule_.scale /= 5;
    stalls_ = 0;
  } else {
    stop(Status::no_improvement);
  }
}

/// Weighted accuracy, or R^2.
double Learner::held_out_score(const Point& x) const {
  const Examples& examples = loop_.examples;
  const bool classifies = examples.positive_class.has_value();
  const auto sum_of = [&](const auto& term) {
    double sum = 0;
    for (const Index row : data_->held_out)
      sum += (data_->weights.empty() ? 1 : data_->weights[row]) * term(row);
    return sum;
  };
  const double total = sum_of([](Index) { return 1.0; });
  require(total > 0, "The rows held out for early stopping all have a weight of zero.");
  const double error = sum_of([&](Index row) {
    const double prediction =
        examples.rows->dot(row, x.data()) + (options_->fit_intercept ? x.back() : 0);
    if (classifies) return static_cast<double>((prediction > 0) != (examples.target(row) > 0));
    return std::pow(prediction - examples.target(row), 2);
  });
  if (classifies) return 1 - (error / total);
  const double mean = sum_of([&](Index row) { return examples.target(row); }) / total;
  const double spread = sum_of([&](Index row) { return std::pow(examples.target(row) - mean, 2); });
  return 1 - (error / (spread > 0 ? spread : total));
}

/// The objective, with the gradient of the loss.
Evaluation Learner::objective_at(const Point& x, const Team& team) const {
  const Index count = loop_.examples.rows->count() - std::ssize(data_->held_out);
  Evaluation found = mean_loss(loop_.examples, weighted_rows(loop_.examples), x, count, team);
  found.value += penalty_of(x);
  return found;
}

double Learner::stable_step(const Team& team) const {
  return 1 / (steepest_row(loop_.examples, {}, options_->fit_intercept ? 1 : 0, team) +
              regularizer_.curvature());
}

/// Steps that overshoot may end far worse than no model at all, and yet short of overflow.
bool Learner::has_blown_up(double value, const Team& team) const {
  const Examples& examples = loop_.examples;
  if (loop_.rule != RowRule::plain || traits_of(examples.loss).bounded_slope) return false;
  double at_zero = 0;
  with_loss(examples.loss, [&](const auto& loss) {
    for (Index row = 0; row < examples.rows->count(); ++row) {
      at_zero += examples.weight(row) * loss.value(0, examples.target(row));
    }
  });
  return value > 100 * at_zero / examples.rows->count() && first_step_ > 2 * stable_step(team) &&
         value > objective_at(start_, team).value;
}

void Learner::refuse_divergence(const Team& team) const {
  require(loop_.rule == RowRule::plain, "The objective overflowed in epoch ", epochs_,
          ". Scale the data down.");
  refuse("SGD diverged by epoch ", epochs_, ": its steps began at ", first_step_,
         ", and on this data ", stable_step(team),
         " would be stable. Use learning_rate='auto', shorten the steps, or scale the data.");
}

void Learner::finish(SgdFit& fit, const Team& team) {
  const Point last = loop_.iterate->position();
  Point model = last;
  Index averaged = 0;
  if (averaging_since_) {
    model = loop_.iterate->mean();
    averaged = earlier_averaged_ + steps_ - *averaging_since_;
    for (Index j = 0; j < std::ssize(earlier_mean_); ++j) {
      model[j] += (earlier_mean_[j] - model[j]) * earlier_averaged_ / averaged;
    }
  }
  const auto [value, gradient] = objective_at(model, team);
  if (status_ == Status::diverged || !std::isfinite(value) || has_blown_up(value, team))
    refuse_divergence(team);
  const Index columns = loop_.examples.rows->columns();
  const double violation =
      std::max({regularizer_.violation(std::span(model).first(columns), gradient),
                largest_magnitude(std::span(gradient).subspan(columns)), aside_.optimality});

  append(fit.state.iterates, last);
  if (options_->steps.average_from > 0) {
    append(fit.state.means, model);
    fit.state.averaged.push_back(averaged);
  }
  fit.state.steps = std::max(fit.state.steps, steps_);
  fit.state.rows_seen = std::max(fit.state.rows_seen, rows_seen_);
  fit.epochs = std::max(fit.epochs, epochs_);
  const Status status = status_.value_or(Status::budget_spent);
  merge_into(fit.summary, {
                              status,
                              describe(status, epochs_, latest_.optimality, options_->stopping),
                              value,
                              violation,
                              epochs_,
                              history_.finish(latest_),
                          });
}

}  // namespace pyoptim
