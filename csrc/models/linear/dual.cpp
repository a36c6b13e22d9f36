// Coordinate descent on the dual, for data too wide to factor.
//
// It maximises  sum_i (a_i y_i - width |a_i| - softness_i a_i^2 / 2) - |X'a|^2 / (2 l2)  over a
// box, one a_i at a time.
#include <utility>

#include "models/linear/dual_weights.hpp"
#include "models/linear/gap.hpp"
#include "solvers/newton/directions.hpp"

namespace pyoptim::linear {
namespace {

/// All that a step needs but the row, in one cache line.
struct alignas(64) Variable {
  double value;
  double least;
  double most;
  double target;
  double curvature;
  double softness;
  Index row;
};

class DualDescent {
 public:
  DualDescent(const Problem& problem, const RowLosses& losses, const Point& start,
              std::uint64_t seed)
      : problem_(&problem),
        losses_(&losses),
        width_(losses.terms().rounded().width),
        weights_(problem, losses, start, seed),
        active_(index_range(0, losses.count())) {
    variables_.reserve(losses.count());
    const RowTerms& terms = losses.terms();
    const losses::Rounded box = terms.rounded();
    for (Index i = 0; i < losses.count(); ++i) {
      const double y = terms.targets[i];
      const double reach = terms.kinked() ? terms.weights[i] : 1e300;
      const Index row = losses.members()[i];
      variables_.push_back({0, reach * box.least(y), reach * box.most(y), y,
                            weights_.curvature(row),
                            terms.kinked() ? 0 : 1 / (2 * terms.weights[i]), row});
    }
  }

  /// The passes over all rows that the steps so far amount to.
  [[nodiscard]] double passes() const { return visits_ / std::ssize(variables_); }

  [[nodiscard]] double active_share() const {
    return 1.0 * std::ssize(active_) / std::ssize(variables_);
  }

  /// Steps once on each active variable, and again on the few that were furthest off. Returns the
  /// slack of the first round, each variable's as it was before its step.
  double sweep() {
    constexpr int most_repeats = 20;
    double slack = 0;
    double worst = 0;
    double sum = 0;
    Index kept = 0;
    furthest_.clear();
    visit(active_, [&](Index position, const Variable& v, double residual, double violation) {
      if (violation < -worst_) return;  // held at a bound, and likely to stay
      active_[kept++] = position;
      if (violation <= 0) return;
      worst = std::max(worst, violation);
      sum += violation;
      slack += slack_of(v, residual);
      if (violation > large_) furthest_.push_back(position);
    });
    active_.resize(kept);
    worst_ = worst;
    large_ = 4 * sum / (kept + 1);
    for (int round = 0; round < most_repeats && !furthest_.empty(); ++round) {
      kept = 0;
      visit(furthest_, [&](Index position, const Variable&, double, double violation) {
        if (violation > 0.2 * large_) furthest_[kept++] = position;
      });
      furthest_.resize(kept);
    }
    weights_.end_sweep();
    const double fall = slack / std::exchange(last_slack_, slack);
    relax_ = fall < 1 ? 1 + (std::sqrt(std::abs(fall)) / 2) : 1.5;
    return slack;
  }

  [[nodiscard]] Point x() const { return weights_.x(); }

  /// The objective and the gap, at a dual point that meets the intercept's constraint. Variables
  /// that had been left out in error come back.
  Standing check(RowLosses& losses) {
    const Point point = x();
    predictions_.resize(variables_.size());
    losses.predict_at(point, predictions_);
    Standing standing{0, ridge_penalty(*problem_, point), balance()};
    active_.clear();
    for (Index i = 0; i < std::ssize(variables_); ++i) {
      Variable v = variables_[i];
      const double residual = v.target - predictions_[i];
      if (violation_of(v, residual) >= -worst_) active_.push_back(i);
      v.value = balanced_[i];
      standing.value += loss_of(v, residual);
      standing.gap += slack_of(v, residual);
    }
    standing.value += standing.penalty;
    visits_ += 0.3 * std::ssize(variables_);
    return standing;
  }

  /// Those of the last check.
  [[nodiscard]] Point multipliers() const {
    Point found = balanced_;
    for (Index i = 0; i < losses_->count(); ++i) found[i] /= losses_->terms().weights[i];
    return found;
  }

 private:
  /// Steps on those variables in a random order. `note` sees each one first, and may overwrite the
  /// positions that have been visited.
  template <class Note>
  void visit(std::vector<Index>& positions, const Note& note) {
    const double eased = 1 / relax_;
    weights_.visit(positions, variables_, [&](Index position, Variable& v, const auto& predict) {
      // Divided here, so that the step need not wait for it.
      const double stiffness = v.curvature * eased;
      const double give = 1 / (stiffness + v.softness);
      const double residual = v.target - predict();
      const double violation = violation_of(v, residual);
      note(position, v, residual, violation);
      if (violation <= 0) return 0.0;
      const double pull = shrink(residual + (v.value * stiffness), width_);
      const double moved = std::min(std::max(pull * give, v.least), v.most);
      return moved - std::exchange(v.value, moved);
    });
    visits_ += std::ssize(positions);
  }

  /// The dual's steepest ascent along the variable. It is negative if both ways lead down.
  [[nodiscard]] double violation_of(const Variable& v, double residual) const {
    const double slope = residual - (v.softness * v.value);
    const double up = v.value < v.most ? slope - (v.value < 0 ? -width_ : width_) : -infinity;
    const double down = v.value > v.least ? -slope - (v.value > 0 ? -width_ : width_) : -infinity;
    return std::max(up, down);
  }

  [[nodiscard]] double loss_of(const Variable& v, double residual) const {
    const double beyond = shrink(residual, width_);
    if (v.softness == 0) return std::max(v.least * beyond, v.most * beyond);
    const double best = std::clamp(beyond / v.softness, v.least, v.most);
    return best * beyond / 2;
  }

  [[nodiscard]] double slack_of(const Variable& v, double residual) const {
    const double a = v.value;
    return loss_of(v, residual) - (a * (residual - (v.softness * a / 2))) + (width_ * std::abs(a));
  }

  /// Takes the sum of the variables from those nearest to indifference, and returns the part of the
  /// gap that comes from w no longer being X'a.
  double balance() {
    balanced_.clear();
    for (const Variable& v : variables_) balanced_.push_back(v.value);
    if (problem_->free.empty()) return 0;
    double left = std::reduce(balanced_.begin(), balanced_.end());
    weights_.set_total(left);
    double length = 0;
    for (const bool only_free : {true, false}) {
      for (Index i = 0; i < std::ssize(variables_) && left != 0; ++i) {
        const Variable& v = variables_[i];
        if (balanced_[i] * left <= 0 || (only_free && (v.value == v.least || v.value == v.most)))
          continue;
        const double change = std::abs(left) < std::abs(balanced_[i]) ? left : balanced_[i];
        balanced_[i] -= change;
        left -= change;
        length += std::abs(change) * std::sqrt(v.curvature);
      }
    }
    return length * length / 2;
  }

  const Problem* problem_;
  const RowLosses* losses_;
  double width_;
  /// Steps overshoot by this factor, which is larger the more slowly the slack falls.
  double relax_ = 1.2;
  double last_slack_ = infinity;

  DualWeights weights_;
  std::vector<Variable> variables_;
  std::vector<Index> active_;
  std::vector<Index> furthest_;
  /// The worst violation in the last sweep, and what counts as a large one.
  double worst_ = infinity;
  double large_ = infinity;
  double visits_ = 0;
  Point predictions_;
  Point balanced_;
};

}  // namespace

Outcome solve_dual(const Problem& problem, const Point& x, Course& course) {
  RowLosses& losses = *problem.sum->local();
  const bool kinked = losses.terms().kinked();
  DualDescent descent(problem, losses, x, course.seed());
  Standing standing{0, 0, descent.sweep()};
  course.set_first_value(standing.gap);
  double aim = 0.03 * standing.gap;
  // What Newton's method would need in all, in passes over the rows.
  const double factor = newton::Directions::factor_cost(losses, losses.count());
  const double budget = kinked ? std::min(10 * factor, 3000.0) : std::min(4 * factor, 200.0);
  while (true) {
    constexpr int most_sweeps = 200;
    const double passes = descent.passes();
    double slack = infinity;
    for (int sweep = 0;
         sweep < most_sweeps && slack > aim &&
         descent.passes() < passes + std::min(budget / 8, 25.0) && !course.monitor().out_of_time();
         ++sweep) {
      slack = descent.sweep();
    }
    const double before = standing.gap;
    const bool whole = descent.active_share() > 0.9;
    standing = descent.check(losses);
    auto stop = course.report(standing);
    // A smooth problem goes further, as in solve_smooth, which then has the last word.
    const double goal = course.goal(standing) * (kinked ? 1 : std::min(course.tolerance(), 1.0));
    if (kinked && standing.gap <= goal) stop = Status::converged;
    if (stop)
      return {*stop, standing, descent.x(),
              kinked ? losses.dual_for(descent.multipliers()) : Point()};
    const double rate = std::log(before / standing.gap) / (descent.passes() - passes);
    const double aimed = std::max(goal, 1e-13 * standing.value);
    const bool slow = slack > aim && rate * budget < std::log(standing.gap / aimed);
    const bool near_floor = standing.gap <= 1e-13 * standing.value;
    if (standing.gap <= goal || slow || near_floor || course.idle() > 2) {
      return take_over(problem, descent.x(), standing, descent.multipliers(), course);
    }
    // A sweep's slack lags behind the gap. Checks also bring variables back, if any were left out.
    const double lag = std::clamp(slack / standing.gap, 1.0, 4.0);
    aim = std::max((whole ? 1e-4 : 0.02) * standing.gap, 0.7 * lag * goal);
  }
}

}  // namespace pyoptim::linear
