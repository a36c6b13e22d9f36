// Runs a walk with the caller's steps, or with steps found along the way.
#include "solvers/first_order/walk.hpp"

namespace pyoptim {
namespace {

/// A value this far below zero is taken to be on its way to minus infinity.
constexpr double bottomless = -1e100;

class Driver {
 public:
  Driver(Walk& walk, Problem& problem, const DescentOptions& options, Tracker& tracker)
      : walk_(&walk),
        problem_(&problem),
        options_(&options),
        tracker_(&tracker),
        answer_(problem.start()),
        start_(problem.assess(answer_)),
        assessment_(start_) {}

  Solution follow(const StepRule& rule) {
    // Far past any passing rise, and yet far from overflow.
    const double ceiling = start_.value + (1e12 * (std::abs(start_.value) + start_.optimality + 1));
    auto status = tracker_->begin(start_);
    if (options_->average) walk_->restart_mean();
    for (Index window_start = 0; !status;) {
      const Index done = tracker_->iterations();
      if (done >= 2 * window_start) {
        walk_->restart_minorant();
        window_start = done;
      }
      walk(std::max(walk_->epoch(), tracker_->unwatched() ? done / 4 : 0), rule);
      Point x = candidate();
      const Assessment found = assess(x, walk_->minorant());
      if (found.value < bottomless) return finish(Status::unbounded);
      if (!(found.value <= ceiling)) return diverged(rule);
      answer_ = std::move(x);
      assessment_ = found;
      status = tracker_->near_floor(found) ? tracker_->report_descent(answer_, found)
                                           : tracker_->report(answer_, found);
    }
    // A slow divergence may not have reached the ceiling.
    const bool rose = *status != Status::converged && assessment_.value > start_.value;
    const bool plain = !std::holds_alternative<AdamUpdate>(options_->update);
    const bool kinked = problem_->convex() ? !problem_->smooth() : walk_->minorant().has_value();
    if (rose && plain && !kinked && step_at(rule, 0) * walk_->curvature() > 2)
      return diverged(rule);
    return finish(*status);
  }

  /// Each stage keeps one step size. If the iterates drift about as fast as the optimality says
  /// they should, they have further to go: the step doubles if they keep one heading and it is safe
  /// to, and otherwise the next stage is longer. If they are at rest yet not optimal, what remains
  /// is the jitter of the steps themselves, so the step is halved.
  Solution search() {
    constexpr Index shortest_stage = 16;
    auto status = tracker_->begin(start_);
    if (status) return finish(*status);
    double step = first_step();
    const bool known_limit =
        problem_->smooth() && !std::holds_alternative<AdamUpdate>(options_->update);
    double longest_step = known_limit ? step : infinity;
    Index length = walk_->whole_epochs(shortest_stage, 0);
    Point last_drift(problem_->size());
    while (!status) {
      const Point from = walk_->position();
      walk_->restart_mean();
      walk_->restart_minorant();
      const Index steps =
          walk(walk_->whole_epochs(length, tracker_->iterations()), {.scale = step});
      const auto minorant = walk_->minorant();
      Point x = candidate();
      snap_to_kinks(x, minorant);
      const Assessment found = assess(x, minorant);
      if (found.value < bottomless) return finish(Status::unbounded);
      if (blew_up(found)) {
        walk_->restart(answer_);
        longest_step = step / 2;
        step /= 4;
      } else {
        Point drift = drift_since(from, step * steps);
        const double turn = cosine(drift, last_drift);
        if (found.optimality > 2 * largest_magnitude(drift)) {
          step /= 2;
        } else if (step < longest_step && turn > 0.7) {
          step = std::min(2 * step, longest_step);
        } else {
          // Drift that takes back the last stage's is the rows' noise, not headway.
          if (known_limit && walk_->epoch() > 1 && turn < -0.4) step /= 2;
          length = walk_->whole_epochs(length + (length / 4), 0);
        }
        last_drift = std::move(drift);
        accept_stage(std::move(x), found);
      }
      status = tracker_->report(answer_, assessment_);
      if (!status && !can_move(step)) status = tracker_->stuck(assessment_);
    }
    return finish(*status);
  }

 private:
  void accept_stage(Point x, const Assessment& found) {
    // A stage that a limit cut short may well be worse than the one before.
    const bool cut_short = tracker_->steps_left() == 0 || tracker_->out_of_time();
    if (!cut_short || found.value <= assessment_.value) {
      answer_ = std::move(x);
      assessment_ = found;
    }
  }

  /// Makes up to `length` steps, and says how many.
  Index walk(Index length, const StepRule& rule) {
    length = std::min(length, tracker_->steps_left());
    Index done = 0;
    while (done < length && (done == 0 || !tracker_->out_of_time())) {
      const Index most = tracker_->recording() ? 1 : length - done;
      const Index steps = walk_->advance(most, rule, tracker_->iterations());
      tracker_->count(steps);
      done += steps;
      problem_->team().poll();
      if (!tracker_->recording()) continue;
      const Point x = walk_->position();
      tracker_->record(x, problem_->assess(x));
    }
    return done;
  }

  Point candidate() { return options_->average ? walk_->mean() : walk_->position(); }

  Assessment assess(const Point& x, const std::optional<Minorant>& minorant) {
    return minorant ? problem_->assess(x, *minorant) : problem_->assess(x);
  }

  double first_step() {
    gains_ = walk_->gains();
    const Point gradient = problem_->loss_at(answer_).gradient;
    if (std::holds_alternative<AdamUpdate>(options_->update) && problem_->convex()) {
      double distance = 0;  // Adam's step is a length, not a length per slope
      for (Index j = 0; j < problem_->size(); ++j) {
        const double slope = problem_->regularizer().least_slope(j, answer_[j], gradient[j]);
        distance = std::max(distance, std::abs(slope) * std::sqrt(gains_[j]));
      }
      return distance / 16;
    }
    const auto* momentum = std::get_if<MomentumUpdate>(&options_->update);
    double step = 1 / walk_->curvature();
    if (!problem_->convex() || !std::isfinite(step)) {
      // With no curvature to go by, a step should not move x by much of its size.
      step = std::min(step,
                      0.1 * (1 + largest_magnitude(answer_)) / std::max(start_.optimality, 1e-100));
    }
    return momentum == nullptr ? step : step * (1 - momentum->beta);
  }

  [[nodiscard]] bool blew_up(const Assessment& found) const {
    const double allowance = std::abs(start_.value) + (start_.value - assessment_.value);
    return !std::isfinite(found.optimality) || found.value > start_.value + std::abs(allowance);
  }

  /// The iterates only jitter around a zero or a bound. Variables within a proximal step of one are
  /// put on it.
  void snap_to_kinks(Point& x, const std::optional<Minorant>& minorant) {
    const Regularizer& regularizer = problem_->regularizer();
    if (!regularizer.has_kinks()) return;
    const Point& gradient = minorant ? minorant->gradient : problem_->loss_at(x).gradient;
    for (Index j = 0; j < problem_->size(); ++j) {
      const double slope = gradient[j] + regularizer.slope(x[j]);
      const double moved = regularizer.prox(j, x[j] - (gains_[j] * slope), gains_[j]);
      if (regularizer.at_kink(j, moved)) x[j] = moved;
    }
  }

  /// The steady slope that would have moved the iterate as far as it went.
  Point drift_since(const Point& from, double total_step) {
    Point drift = walk_->position();
    for (Index j = 0; j < problem_->size(); ++j) {
      drift[j] = (from[j] - drift[j]) / (total_step * walk_->pace(j));
    }
    return drift;
  }

  /// Whether steps of this size still rise above the rounding of some variable.
  [[nodiscard]] bool can_move(double step) const {
    for (Index j = 0; j < problem_->size(); ++j) {
      const double move = step * walk_->pace(j) * assessment_.optimality;
      if (answer_[j] != 0 && !(move <= unit_roundoff<double> * std::abs(answer_[j]))) return true;
    }
    return step > 0 && largest_magnitude(answer_) == 0 && assessment_.optimality > 0;
  }

  static double cosine(const Point& a, const Point& b) {
    const double lengths = std::sqrt(dot(a, a) * dot(b, b));
    return lengths > 0 ? dot(a, b) / lengths : 0;
  }

  Solution diverged(const StepRule& rule) {
    const double stable = 1 / walk_->curvature();
    const auto* momentum = std::get_if<MomentumUpdate>(&options_->update);
    const double advised =
        momentum == nullptr || walk_->epoch() == 1 ? stable : stable * (1 - momentum->beta);
    std::string advice = "Use a shorter step, or leave step=None.";
    if (std::isfinite(advised) && advised < step_at(rule, 0)) {
      advice = text("A step of ", advised, " would be stable", problem_->convex() ? "" : " near x0",
                    "; or leave step=None to have one found.");
    }
    return tracker_->finish(Status::diverged, answer_, assessment_, advice);
  }

  Solution finish(Status status) { return tracker_->finish(status, answer_, assessment_); }

  Walk* walk_;
  Problem* problem_;
  const DescentOptions* options_;
  Tracker* tracker_;
  Point answer_;
  Assessment start_;
  Assessment assessment_;
  Point gains_;
};

}  // namespace

Solution drive(Walk& walk, Problem& problem, const DescentOptions& options, Tracker& tracker) {
  Driver driver(walk, problem, options, tracker);
  return options.step ? driver.follow(*options.step) : driver.search();
}

}  // namespace pyoptim
