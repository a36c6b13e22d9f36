// The epochs of an SGD fit, over all its problems.
#include "base/random.hpp"
#include "models/sgd/learner.hpp"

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
  require(fits(state.iterates, size) && fits(state.averaged, problem_count(data)) &&
              (state.averaged.empty() || std::ssize(state.means) == size) &&
              suits(state.columns, rows.columns()) && suits(state.targets, 1) &&
              suits(state.weights, 1),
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

/// Each thread takes some of the problems through the rows a chunk at a time, so that one read
/// from memory serves them all.
void run_epoch(const std::vector<Learner*>& learners, Indices order, Index chunk_rows,
               double row_cycles, const Monitor& monitor, const Team& team) {
  const Index count = std::ssize(learners);
  const Index groups = std::min<Index>(count, team.size());
  team.for_each(groups, row_cycles * count * std::ssize(order), [&](Index group, int) {
    for (Index begin = 0; begin < std::ssize(order); begin += chunk_rows) {
      const Index end = std::min(begin + chunk_rows, std::ssize(order));
      for (Index k = group; k < count; k += groups) {
        learners[k]->train(order, begin, end, begin / chunk_rows);
        team.poll();
      }
      if (!monitor.out_of_time()) continue;
      for (Index k = group; k < count; k += groups) learners[k]->stop(Status::time_limit);
      return;
    }
  });
}

void run_epochs(std::vector<Learner>& learners, const Rows& rows, std::vector<Index> order,
                const SgdSteps& steps, Random random, Monitor& monitor, const Team& team) {
  constexpr Index chunk_entries = 16'384;
  const Index row_work = rows.mean_length() + 16;
  const Index chunk_rows = round_up(divide_up(chunk_entries, row_work), steps.batch_size);
  std::vector<Learner*> active;
  active.reserve(learners.size());
  for (Learner& learner : learners) active.push_back(&learner);
  while (!active.empty()) {
    if (steps.shuffle) random.shuffle(order);
    run_epoch(active, order, chunk_rows, 2.0 * row_work, monitor, team);
    for (Learner* learner : active) {
      if (const auto status = monitor.report(learner->end_epoch(), team)) learner->stop(*status);
    }
    std::erase_if(active, [](const Learner* learner) { return !learner->active(); });
  }
}

}  // namespace

SgdFit fit_sgd(const SgdData& data, const SgdOptions& options, SgdState state,
               const Control& control) {
  Monitor monitor(control);
  const Team team(control);
  const Rows rows(data.matrix, team);
  check_call(rows, data, options, state);
  std::vector<Index> order = training_rows(rows.count(), data.held_out);

  SgdData training = data;
  Point training_weights;
  if (!data.held_out.empty()) {
    training_weights.resize(rows.count());
    for (const Index row : order)
      training_weights[row] = data.weights.empty() ? 1 : data.weights[row];
    training.weights = training_weights;
  }
  const StepPlan plan = plan_steps(rows, training, options, state, team);
  check_step_rule(plan.steps);
  if (state.iterates.empty()) {
    state.iterates.resize(problem_count(data) *
                          (rows.columns() + static_cast<Index>(options.fit_intercept)));
    if (options.fit_intercept && state.targets.count > 0)
      state.iterates.back() = state.targets.means[0];
  }

  std::vector<Learner> learners;
  learners.reserve(problem_count(data));
  for (Index problem = 0; problem < problem_count(data); ++problem) {
    learners.emplace_back(problem, examples_of(rows, training, options.loss, problem), data,
                          options, plan, state);
  }
  const Random random(scramble(options.steps.seed) + state.rows_seen);
  run_epochs(learners, rows, std::move(order), options.steps, random, monitor, team);

  SgdFit fit;
  fit.state.columns = std::move(state.columns);
  fit.state.targets = std::move(state.targets);
  fit.state.weights = std::move(state.weights);
  for (Learner& learner : learners) learner.finish(fit, team);
  fit.summary.iterations = fit.epochs;
  return fit;
}

void linear_scores(const MatrixView& matrix, std::span<const double> weights,
                   std::span<const double> intercepts, std::span<double> out,
                   const Control& control) {
  const Team team(control);
  const Rows rows(matrix, team);
  const Index problems = std::ssize(intercepts);
  require(std::ssize(weights) == problems * rows.columns() &&
              std::ssize(out) == problems * rows.count(),
          "The weights and intercepts do not match the ", rows.columns(), " features of X.");
  team.for_ranges(rows.count(), 8, (rows.mean_length() + 10.0) * problems,
                  [&](Index begin, Index end, int) {
                    for (Index row = begin; row < end; ++row) {
                      for (Index k = 0; k < problems; ++k) {
                        out[(row * problems) + k] =
                            rows.dot(row, weights.data() + (k * rows.columns())) + intercepts[k];
                      }
                    }
                  });
}

}  // namespace pyoptim
