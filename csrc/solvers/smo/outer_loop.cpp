#include "solvers/smo/outer_loop.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "solvers/smo/block_solver.hpp"
#include "solvers/smo/outcome.hpp"
#include "solvers/smo/selector.hpp"

namespace pyoptim::smo {
namespace {

/// The scale of a problem's violations: their value with every variable at zero.
double target_range(const Problem& problem) {
  const auto [least, most] = std::ranges::minmax(problem.targets);
  return most - least;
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
        selector_(is_textbook(options_.rule)
                      ? textbook_selector(problem.geometry, options_)
                      : block_selector(problem.geometry, std::ssize(problem.rows))),
        solver_(problem.geometry, options_.rule, *session.team),
        goal_(goal_share * options_.tolerance),
        objective_(objective(problem, store.variables())),
        has_infinite_bound_(std::ranges::any_of(
            store.variables(), [](const Variable& v) { return std::isinf(v.high - v.low); })) {}

  void run() {
    if (options_.shrinking && !is_textbook(options_.rule)) store_->hold_back();
    for (;;) {
      const Survey survey = store_->survey(selector_->wanted(), selector_->kept());
      const double violation = survey.extremes.violation();
      if (!admitted_all_ && violation <= stage_share * scale_) {
        admitted_all_ = !store_->admit(survey.extremes, selector_->kept());
        forget_stall();
      } else if (time_to_verify(violation)) {
        if (store_->restore()) {
          forget_stall();
        } else if (judge(store_->verify(options_.tolerance))) {
          return;
        }
      } else if (const auto stop = reason_to_stop(violation)) {
        store_->restore();
        const Verdict verdict = store_->verify(options_.tolerance);
        finish(meets_tolerance(verdict) ? Status::converged : *stop, verdict);
        return;
      } else {
        take_round(survey);
      }
    }
  }

 private:
  static constexpr bool single_precision = sizeof(T) == 4;
  // Aiming a little under the tolerance lets most solves pass their first float64 check.
  static constexpr double goal_share = 0.9;

  // The share of the first violation at which the next variables are let in.
  static constexpr double stage_share = 0.2;

  [[nodiscard]] bool meets_tolerance(const Verdict& verdict) const {
    return verdict.violation + verdict.floor <= options_.tolerance;
  }

  [[nodiscard]] bool time_to_verify(double violation) const {
    if (violation <= goal_ || stalled_) return true;
    // Steps within the noise are blind. The second test keeps a high estimate from looping.
    const double noise = store_->noise();
    return violation <= noise &&
           (violation <= verified_violation_ / 4 || noise > 4 * verified_noise_);
  }

  /// True if this store is done with.
  bool judge(const Verdict& verdict) {
    const bool progress = !stalled_ && verdict.violation < verified_violation_ / 2;
    fruitless_checks_ += progress ? 0 : 1;
    const bool at_floor =
        verdict.violation <= 2 * verdict.floor && 4 * verdict.floor > options_.tolerance;
    if (meets_tolerance(verdict)) {
      finish(Status::converged, verdict);
    } else if (single_precision && !progress) {
      return true;
    } else if (at_floor || stalled_ || fruitless_checks_ > 8) {
      const bool rounding = verdict.violation <= 64 * verdict.floor;
      const bool diverged = has_infinite_bound_ && verdict.violation + verdict.floor > 0.1 * scale_;
      finish(rounding ? (diverged ? Status::unbounded : Status::rounding_floor) : Status::stalled,
             verdict);
    } else {
      verified_violation_ = verdict.violation;
      verified_noise_ = store_->noise();
      goal_ = std::min(goal_, 0.4 * verdict.violation);
      forget_stall();
      return false;
    }
    return true;
  }

  std::optional<Status> reason_to_stop(double violation) {
    Monitor& monitor = *session_.monitor;
    const Progress progress{session_.problem_number, attempt_->iterations, objective_, violation};
    attempt_->history.add(progress);
    const double wind_down =
        monitor.has_deadline() ? store_->backlog() * (monitor.elapsed_seconds() - started_) : 0;
    if (const auto stop = monitor.report(progress, *session_.team, wind_down)) return stop;
    return steps_left() > 0 ? std::nullopt : std::optional(Status::iteration_limit);
  }

  [[nodiscard]] Index steps_left() const {
    return options_.max_iterations < 0 ? std::numeric_limits<Index>::max()
                                       : options_.max_iterations - attempt_->iterations;
  }

  void take_round(const Survey& survey) {
    const double violation = survey.extremes.violation();
    const bool textbook = is_textbook(options_.rule);
    block_.ids = selector_->select(survey, store_->variables());
    if (block_.ids.empty()) {
      stalled_ = true;
      return;
    }
    store_->load(block_);
    const std::vector<Variable> before = block_.variables;
    // A block is solved only roughly, since the variables outside it will disturb it again.
    const double rough = block_.size() < survey.active ? 0.1 * violation : 0;
    const double tolerance =
        std::min(violation / 2,
                 std::max({rough, goal_share * goal_, store_->noise() / 2, 1e-4 * violation}));
    attempt_->iterations +=
        textbook ? solver_.solve(block_, 0, 1)
                 : solver_.solve(block_, tolerance, std::min(steps_left(), 64 * block_.size()));
    selector_->observe(block_.ids, block_.variables);
    if (options_.shrinking && !textbook && survey.active > selector_->capacity()) {
      store_->shrink(survey.extremes, block_.ids);
    }
    store_->apply(block_);
    track_progress(before, violation);
  }

  void track_progress(const std::vector<Variable>& before, double violation) {
    stalled_ = true;
    for (Index position = 0; position < block_.size(); ++position) {
      const Variable& from = before[position];
      const Variable& to = block_.variables[position];
      if (to.value == from.value) continue;
      stalled_ = false;
      objective_ += (problem_->geometry.kink * (std::abs(to.value) - std::abs(from.value))) -
                    ((to.value - from.value) * (from.residual + to.residual) / 2);
    }
    // An objective that may fall for ever is no sign of progress.
    const bool fell =
        !has_infinite_bound_ && objective_ < best_objective_ - (1e-13 * std::abs(objective_));
    if (violation < best_violation_ || fell) {
      best_violation_ = std::min(best_violation_, violation);
      best_objective_ = objective_;
      idle_rounds_ = 0;
    }
    const Index patience = 200 + (40 * std::ssize(problem_->rows) / selector_->capacity());
    stalled_ = stalled_ || ++idle_rounds_ > patience;
    for (Index p = 0; p < block_.size(); ++p) {
      kernel_size_ = std::max<double>(kernel_size_, std::abs(block_.row(p)[p]));
    }
  }

  void forget_stall() {
    stalled_ = false;
    idle_rounds_ = 0;
    best_violation_ = infinity;
  }

  void finish(Status status, const Verdict& verdict) {
    const auto variables = store_->variables();
    const Progress last{session_.problem_number, attempt_->iterations,
                        objective(*problem_, variables), verdict.violation};
    Solution& solution = attempt_->solution.emplace();
    for (const Variable& v : variables) solution.values.push_back(v.value);
    solution.levels = levels(problem_->geometry, variables);
    solution.summary = {status,          explain(status, verdict, options_.tolerance, kernel_size_),
                        last.objective,  last.optimality,
                        last.iterations, attempt_->history.finish(last)};
  }

  const Problem* problem_;
  GradientStore<T>* store_;
  Session session_;
  SmoOptions options_;
  Attempt* attempt_;
  std::unique_ptr<Selector> selector_;
  BlockSolver<T> solver_;
  Block<T> block_;
  double started_ = session_.monitor->elapsed_seconds();

  double goal_;
  double objective_;
  bool has_infinite_bound_;
  double scale_ = target_range(*problem_);
  double kernel_size_ = 0;
  bool admitted_all_ = false;

  double verified_violation_ = infinity;
  double verified_noise_ = 0;
  int fruitless_checks_ = 0;

  bool stalled_ = false;
  Index idle_rounds_ = 0;
  double best_violation_ = infinity;
  double best_objective_ = infinity;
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
