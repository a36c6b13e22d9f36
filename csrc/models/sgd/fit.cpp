// The epochs of an SGD fit, over all its problems.
#include <array>

#include "base/random.hpp"
#include "models/sgd/absent.hpp"
#include "models/sgd/learner.hpp"
#include "models/sgd/sketch.hpp"

namespace pyoptim {
namespace {

Index problem_count(const SgdData& data) {
  return data.class_weights.size() > 2 ? std::ssize(data.class_weights) : 1;
}

Examples examples_of(const Rows& rows, const SgdData& data, const Loss& loss, Index problem) {
  Examples examples{&rows, loss, data.targets, data.weights};
  if (data.class_weights.empty()) return examples;
  const bool binary = problem_count(data) == 1;
  const Index positive = binary ? 1 : problem;
  examples.positive_class = positive;
  examples.positive_weight = data.class_weights[positive];
  examples.negative_weight = binary ? data.class_weights[0] : 1;
  return examples;
}

void check_call(const Rows& rows, const SgdData& data, const SgdOptions& options,
                const SgdState& state) {
  const auto classes = static_cast<double>(data.class_weights.size());
  require(classes != 1, "There must be at least two classes.");
  require(std::ranges::all_of(data.class_weights, [](double w) { return w >= 0 && w < infinity; }),
          "Class weights must be finite and not negative.");
  check_examples(examples_of(rows, data, options.loss, 0));
  const auto is_class = [&](double y) { return y >= 0 && y < classes && y == std::floor(y); };
  require(classes == 0 || std::ranges::all_of(data.targets, is_class),
          "Classes are numbered from 0 up.");
  require(
      std::ranges::all_of(data.held_out, [&](Index row) { return row >= 0 && row < rows.count(); }),
      "A held-out row is not a row of X.");
  require(options.steps.batch_size > 0 && options.stopping.max_epochs > 0 &&
              options.stopping.patience > 0,
          "batch_size, max_iter and n_iter_no_change must be at least 1.");
  const auto fits = [](const auto& values, Index size) {
    return values.empty() || std::ssize(values) == size;
  };
  const Index size =
      problem_count(data) * (rows.columns() + static_cast<Index>(options.fit_intercept));
  const auto suits = [](const Moments& moments, Index width) {
    return moments.count == 0 ||
           (std::ssize(moments.means) == width && std::ssize(moments.variances) == width);
  };
  const Indices listed = state.listed;
  const bool in_order = std::ranges::adjacent_find(listed, std::greater_equal()) == listed.end() &&
                        (listed.empty() || (listed[0] >= 0 && listed.back() < rows.columns()));
  require(in_order && fits(state.iterates, size) && fits(state.averaged, problem_count(data)) &&
              std::ssize(state.means) == (state.averaged.empty() ? 0 : size) &&
              suits(state.columns,
                    has_all_moments(state, rows.columns()) ? rows.columns() : std::ssize(listed)) &&
              suits(state.targets, 1) && suits(state.weights, 1),
          "The earlier model does not match these features, classes and fit_intercept.");
}

std::vector<Index> training_rows(Index count, Indices held_out) {
  std::vector<Index> rows = index_range(0, count);
  for (const Index row : held_out) rows[row] = -1;
  std::erase(rows, -1);
  require(!rows.empty() && std::ssize(rows) + std::ssize(held_out) == count,
          "The held-out rows must be distinct, and leave some to train on.");
  return rows;
}

class Epochs {
 public:
  Epochs(const Rows& rows, std::vector<Index> order, const SgdSteps& steps, Index rows_seen,
         Monitor& monitor, const Team& team)
      : order_(std::move(order)),
        shuffle_(steps.shuffle),
        random_(scramble(steps.seed) + rows_seen),
        columns_(rows.sparse() ? rows.columns() : 1),
        row_work_(rows.mean_length() + 16),
        chunk_rows_(round_up(divide_up(chunk_work, row_work_), steps.batch_size)),
        monitor_(&monitor),
        team_(&team) {}

  /// Trains until every learner has stopped. A twin shares each epoch with the only learner.
  void run(std::vector<Learner>& learners, Learner* twin) {
    std::vector<Learner*> active;
    active.reserve(learners.size());
    for (Learner& learner : learners) active.push_back(&learner);
    while (!active.empty()) {
      if (shuffle_) random_.shuffle(order_);
      if (twin == nullptr) {
        share_problems(active);
      } else {
        share_rows(*active[0], *twin);
      }
      for (Learner* learner : active) {
        if (const auto status = monitor_->report(learner->end_epoch(), *team_))
          learner->stop(*status);
      }
      std::erase_if(active, [](const Learner* learner) { return !learner->active(); });
    }
  }

 private:
  static constexpr Index chunk_work = 16'384;

  [[nodiscard]] double epoch_cycles() const { return 2.0 * row_work_ * std::ssize(order_); }

  void share_problems(std::span<Learner* const> learners) const {
    const Index count = std::ssize(learners);
    // Learners that take turns on a chunk must all keep their weights in the cache.
    constexpr Index cached_weights = 65'536;
    const Index group_size =
        std::min(divide_up(count, team_->size()), divide_up(cached_weights, columns_));
    team_->for_each(divide_up(count, group_size), epoch_cycles() * count, [&](Index group, int) {
      train(slice(learners, group * group_size, group_size), order_);
    });
  }

  void share_rows(Learner& leader, Learner& twin) const {
    twin.follow(leader);
    const std::array pair{&leader, &twin};
    const Index half = divide_up(std::ssize(order_), 2);
    team_->for_each(2, epoch_cycles(), [&](Index part, int) {
      train(std::span(pair).subspan(part, 1), slice(Indices(order_), part * half, half));
    });
    leader.absorb(twin);
  }

  /// A chunk at a time, so that one read from memory serves all the learners.
  void train(std::span<Learner* const> learners, Indices rows) const {
    for (Index begin = 0; begin < std::ssize(rows); begin += chunk_rows_) {
      for (Learner* learner : learners) {
        learner->train(rows, begin, std::min(begin + chunk_rows_, std::ssize(rows)),
                       begin / chunk_rows_);
        team_->poll();
      }
      if (!monitor_->out_of_time()) continue;
      for (Learner* learner : learners) learner->stop(Status::time_limit);
      return;
    }
  }

  std::vector<Index> order_;
  bool shuffle_;
  Random random_;
  Index columns_;  // that are read at random
  Index row_work_;
  Index chunk_rows_;
  Monitor* monitor_;
  const Team* team_;
};

}  // namespace

SgdFit fit_sgd(const SgdData& data, const SgdOptions& options, SgdState state,
               const Control& control) {
  Monitor monitor(control);
  const Team team(control);
  const Rows given(data.matrix, team);
  check_call(given, data, options, state);
  const Index width = given.columns();
  const bool thin = AbsentColumns::repaid(given, options, state);
  if (state.columns.count > 0 && !has_all_moments(state, width) &&
      (!thin || std::ssize(state.listed) > longest_list(width))) {
    align_moments(state, index_range(0, width));
  }
  const auto absent =
      thin ? std::make_unique<AbsentColumns>(given, problem_count(data), state, options, team)
           : nullptr;
  const Rows& rows = absent ? absent->present_rows() : given;
  require_finite_start(all_finite(state.iterates.data(), std::ssize(state.iterates)));
  std::vector<Index> order = training_rows(rows.count(), data.held_out);

  SgdData training = data;
  Point training_weights;
  if (!data.held_out.empty()) {
    training_weights.resize(rows.count());
    for (const Index row : order)
      training_weights[row] = data.weights.empty() ? 1 : data.weights[row];
    training.weights = training_weights;
  }
  StepPlan plan = plan_steps(rows, training, options, state, absent.get(), team);
  check_step_rule(plan.steps);
  if (absent)
    plan.aside =
        absent->pay(plan, state.steps, divide_up(std::ssize(order), options.steps.batch_size));
  if (state.iterates.empty()) {
    state.iterates.resize(problem_count(data) *
                          (rows.columns() + static_cast<Index>(options.fit_intercept)));
    if (options.fit_intercept && state.targets.count > 0)
      state.iterates.back() = state.targets.means[0];
  }

  const auto learner_for = [&](Index problem) {
    return Learner(problem, examples_of(rows, training, options.loss, problem), data, options, plan,
                   state);
  };
  std::vector<Learner> learners;
  learners.reserve(problem_count(data));
  for (Index problem = 0; problem < problem_count(data); ++problem)
    learners.push_back(learner_for(problem));
  const auto twin = plan.halved ? std::make_unique<Learner>(learner_for(0)) : nullptr;
  Epochs(rows, std::move(order), options.steps, state.rows_seen, monitor, team)
      .run(learners, twin.get());

  SgdFit fit;
  fit.state.columns = std::move(state.columns);
  fit.state.targets = std::move(state.targets);
  fit.state.weights = std::move(state.weights);
  for (Learner& learner : learners) learner.finish(fit, team);
  fit.summary.iterations = fit.epochs;
  if (absent) absent->restore(fit.state);
  if (plan.forgetful) forget_faint_columns(fit.state, plan.gain_rule);
  return fit;
}

}  // namespace pyoptim
