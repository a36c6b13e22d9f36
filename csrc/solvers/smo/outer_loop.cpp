#include "solvers/smo/outer_loop.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "solvers/smo/block_solver.hpp"
#include "solvers/smo/dust.hpp"
#include "solvers/smo/outcome.hpp"
#include "solvers/smo/selector.hpp"
#include "solvers/smo/stall_watch.hpp"

namespace pyoptim::smo {
namespace {

// Aiming a little under the tolerance lets most solves pass their first float64 check.
constexpr double goal_share = 0.9;
// The share of the first violation at which the next variables are let in.
constexpr double stage_share = 0.2;
// Within this many typical errors, a violation that will not fall is put down to rounding.
constexpr double floor_reach = 64;
// The most pair steps in a round, for each variable of its block.
constexpr Index steps_per_variable = 64;

BlockSizes block_sizes(const Problem& problem, bool remote) {
  if (remote) return BlockSizes::remote;
  return problem.base != nullptr ? BlockSizes::warm : BlockSizes::usual;
}

template <class T>
class OuterLoop {
 public:
  OuterLoop(const Problem& problem, GradientStore<T>& store, const Session& session,
            Attempt& attempt)
      : problem_(&problem),
        store_(&store),
        session_(session),
        options_(*session.options),
        attempt_(&attempt),
        textbook_(is_textbook(options_.rule)),
        selector_(textbook_ ? textbook_selector(problem.geometry, options_)
                            : block_selector(problem.geometry, std::ssize(problem.rows),
                                             block_sizes(problem, store.is_remote()))),
        solver_(problem.geometry, options_.rule, *session.team),
        objective_(objective(problem, store.variables())),
        watch_(std::ranges::all_of(store.variables(), [&](const Variable& v) {
          return std::max(v.high, -v.low) < problem.runaway;
        })) {}

  void run() {
    bool staging = options_.shrinking && !textbook_;
    if (staging) store_->hold_back();
    // A warm start's free variables belong in the first block, as if a round had left them.
    // Those of a cold start may be held back.
    const auto is_set = [](const Variable& v) { return v.value != 0; };
    if (!textbook_ && std::ranges::any_of(store_->variables(), is_set))
      selector_->observe(index_range(0, std::ssize(problem_->rows)), store_->variables());
    const double stage_violation = stage_share * target_range(*problem_);
    for (;;) {
      const Survey survey = store_->survey(selector_->wanted(), selector_->kept());
      const double violation = survey.extremes.violation();
      unit_ = unit(survey.extremes);
      if (staging && (violation <= stage_violation || time_to_verify(violation))) {
        staging = store_->admit(survey.extremes, selector_->kept());
        if (staging) {
          watch_.reset();
          continue;
        }
      }
      if (time_to_verify(violation)) {
        if (try_to_finish(survey.extremes)) return;
      } else if (const auto stop = reason_to_stop(violation)) {
        store_->restore();
        const Verdict verdict = verify();
        finish(meets_tolerance(verdict) ? Status::converged : *stop, verdict);
        return;
      } else {
        take_round(survey);
      }
    }
  }

 private:
  [[nodiscard]] double unit(const Extremes& extremes) const {
    const double margin = (extremes.level_range(1).first - extremes.level_range(0).second) / 2;
    return problem_->unit.value_or(std::max(margin, 0.0));
  }

  [[nodiscard]] bool ran_away() const { return largest_value_ >= problem_->runaway; }
  [[nodiscard]] double tolerance() const { return options_.tolerance * unit_; }
  [[nodiscard]] double goal() const { return std::min(goal_share * tolerance(), goal_limit_); }
  [[nodiscard]] double kernel_size() const {
    return kernel_size_ > 0 ? kernel_size_ : problem_->typical_value;
  }

  Verdict verify() {
    const Verdict verdict = store_->verify(tolerance(), options_.tolerance);
    unit_ = unit(verdict.extremes);
    return verdict;
  }

  [[nodiscard]] bool meets_tolerance(const Verdict& verdict) const {
    return !ran_away() && verdict.extremes.violation() + verdict.floor <= tolerance();
  }

  [[nodiscard]] bool time_to_verify(double violation) const {
    if (violation <= goal() || watch_.stalled()) return true;
    // Steps within the noise are blind. The second test keeps a high estimate from looping.
    const double noise = store_->noise();
    return violation <= noise &&
           (violation <= verified_violation_ / 4 || noise > 4 * verified_noise_);
  }

  /// True if the loop ends here: with a solution, or with none so that float64 takes over.
  bool try_to_finish(const Extremes& extremes) {
    if (sizeof(T) < sizeof(double) && watch_.stalled()) return true;
    if (store_->restore()) {
      // Otherwise a solve could stall, thaw and freeze again for ever without being judged.
      if (watch_.stalled()) options_.shrinking = false;
      watch_.reset();
      return false;
    }
    if (sweep_dust()) return false;
    if (session_.rough && std::max(extremes.violation(), 2 * store_->noise()) <= tolerance()) {
      finish(Status::converged, {extremes, 0});
      return true;
    }
    return judge(verify());
  }

  /// Puts dust on its limits, unless that would show in the violation. False if none moved.
  bool sweep_dust() {
    const double harmless = (1 - goal_share) * tolerance() / (2 * kernel_size());
    const auto dust = find_dust(*problem_, store_->variables(), attempt_->iterations, harmless);
    for (const auto [id, limit] : dust) {
      block_.ids = {id};
      store_->load(block_);
      block_.variables.front().value = limit;
      store_->apply(block_);
    }
    return !dust.empty();
  }

  /// Returns what try_to_finish() does.
  bool judge(const Verdict& verdict) {
    const double violation = verdict.extremes.violation();
    const bool progress = !watch_.stalled() && violation < verified_violation_ / 2;
    fruitless_checks_ += progress ? 0 : 1;
    const bool at_floor = violation <= 2 * verdict.floor && 4 * verdict.floor > tolerance();
    if (meets_tolerance(verdict)) {
      finish(Status::converged, verdict);
    } else if (sizeof(T) < sizeof(double) && !progress) {
      return true;
    } else if (ran_away()) {
      finish(Status::unbounded, verdict);
    } else if (at_floor || watch_.stalled() || fruitless_checks_ > 8) {
      finish(violation <= floor_reach * verdict.floor ? Status::rounding_floor : Status::stalled,
             verdict);
    } else {
      verified_violation_ = violation;
      verified_noise_ = store_->noise();
      goal_limit_ = 0.4 * violation;
      watch_.reset();
      return false;
    }
    return true;
  }

  std::optional<Status> reason_to_stop(double violation) {
    if (ran_away()) return Status::unbounded;
    Monitor& monitor = *session_.monitor;
    const Progress progress{session_.problem_number, attempt_->iterations, objective_,
                            unit_ > 0 ? violation / unit_ : infinity};
    attempt_->history.add(progress);
    if (session_.observer) session_.observer(progress, store_->variables());
    const double wind_down =
        monitor.has_deadline() ? store_->backlog() * (monitor.elapsed_seconds() - started_) : 0;
    if (const auto stop = monitor.report(progress, *session_.team, wind_down)) return stop;
    return steps_left() > 0 ? std::nullopt : std::optional(Status::iteration_limit);
  }

  [[nodiscard]] Index steps_left() const {
    return options_.max_iterations < 0 ? std::numeric_limits<Index>::max()
                                       : options_.max_iterations - attempt_->iterations;
  }

  /// A block is solved only roughly, since the variables outside it will disturb it again.
  [[nodiscard]] double block_tolerance(const Survey& survey) const {
    const double violation = survey.extremes.violation();
    const double rough = (block_.size() < survey.active ? 0.1 : 1e-4) * violation;
    return std::min(violation / 2, std::max({rough, goal_share * goal(), store_->noise() / 2}));
  }

  void take_round(const Survey& survey) {
    block_.ids = selector_->select(survey, store_->variables());
    bool moved = false;
    bool crawling = false;
    const bool near_floor =
        sizeof(T) == sizeof(double) && survey.extremes.violation() <= floor_reach * store_->noise();
    if (!block_.ids.empty()) {
      store_->load(block_);
      const std::vector<Variable> before = block_.variables;
      const Index budget = textbook_ ? 1 : steps_per_variable * block_.size();
      const Index steps = solver_.solve(block_, textbook_ ? 0 : block_tolerance(survey),
                                        std::min(steps_left(), budget));
      attempt_->iterations += steps;
      // A block that hard needs exact free steps, which float32 cannot give, nor float64 in noise.
      crawling = steps == budget && !textbook_ && (sizeof(T) < sizeof(double) || near_floor);
      moved = account_for_moves(before);
      selector_->observe(block_.ids, block_.variables);
      if (options_.shrinking && !textbook_ && survey.active > selector_->capacity()) {
        store_->shrink(survey.extremes, block_.ids);
      }
      store_->apply(block_);
    }
    watch_.record_round(moved && !crawling && !margin_has_vanished(survey),
                        survey.extremes.violation(), near_floor ? infinity : objective_,
                        std::ssize(problem_->rows) / selector_->capacity());
  }

  /// A margin this thin is that of a C of a million or more. It is given up once it proves costly.
  [[nodiscard]] bool margin_has_vanished(const Survey& survey) const {
    if (problem_->unit || attempt_->iterations < (100 * std::ssize(problem_->rows)) + 100'000)
      return false;
    return unit_ + survey.extremes.violation() < 1e-6 * kernel_size_ * largest_value_;
  }

  /// Counts the block's moves into the objective. False if there were none.
  bool account_for_moves(const std::vector<Variable>& before) {
    bool moved = false;
    for (Index position = 0; position < block_.size(); ++position) {
      const Variable& from = before[position];
      const Variable& to = block_.variables[position];
      if (to.value == from.value) continue;
      moved = true;
      objective_ += (problem_->geometry.kink * (std::abs(to.value) - std::abs(from.value))) -
                    ((to.value - from.value) * (from.residual + to.residual) / 2);
      largest_value_ = std::max(largest_value_, std::abs(to.value));
      kernel_size_ = std::max<double>(kernel_size_, std::abs(block_.row(position)[position]));
    }
    return moved;
  }

  void finish(Status status, const Verdict& verdict) {
    const auto variables = store_->variables();
    Solution& solution = attempt_->solution.emplace();
    solution.state = store_->state();
    solution.verdict = verdict;
    solution.levels = levels(problem_->geometry, variables, verdict.extremes);
    const double margin = (solution.levels[1] - solution.levels[0]) / 2;
    const double unit =
        problem_->unit.value_or(std::max(margin, std::numeric_limits<double>::min()));
    const Progress last{session_.problem_number, attempt_->iterations,
                        objective(*problem_, variables), verdict.extremes.violation() / unit};
    solution.summary = {status,
                        explain(status, last.optimality, verdict.floor / unit, options_.tolerance,
                                kernel_size(), problem_->remedy),
                        last.objective,
                        last.optimality,
                        last.iterations,
                        attempt_->history.finish(last)};
  }

  const Problem* problem_;
  GradientStore<T>* store_;
  Session session_;
  SmoOptions options_;
  Attempt* attempt_;
  bool textbook_;
  std::unique_ptr<Selector> selector_;
  BlockSolver<T> solver_;
  Block<T> block_;
  double started_ = session_.monitor->elapsed_seconds();

  double objective_;
  double kernel_size_ = 0;
  double largest_value_ = 0;
  StallWatch watch_;

  double unit_ = 1;
  double goal_limit_ = infinity;
  double verified_violation_ = infinity;
  double verified_noise_ = 0;
  int fruitless_checks_ = 0;
};

}  // namespace

void validate(const SmoOptions& options) {
  require(options.tolerance > 0 && std::isfinite(options.tolerance),
          "tol must be positive and finite; got ", options.tolerance, ".");
}

bool is_textbook(PairRule rule) {
  return rule == PairRule::kkt_max_step || rule == PairRule::kkt_random;
}

template <class T>
void run_outer_loop(const Problem& problem, GradientStore<T>& store, const Session& session,
                    Attempt& attempt) {
  OuterLoop<T>(problem, store, session, attempt).run();
}

template void run_outer_loop(const Problem&, GradientStore<float>&, const Session&, Attempt&);
template void run_outer_loop(const Problem&, GradientStore<double>&, const Session&, Attempt&);

}  // namespace pyoptim::smo
