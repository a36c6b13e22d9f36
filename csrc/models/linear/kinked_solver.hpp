// The method of multipliers for the hinge and the insensitive loss.
//
// Each round takes Newton steps on the loss with its kinks rounded off about the last dual point,
// which gives the next dual point, and then narrows the rounding. Only rows near a kink are curved,
// so the others sit out the steps as one linear term.
#pragma once

#include "models/linear/gap.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/iterate.hpp"

namespace pyoptim::linear {

class KinkedSolver {
 public:
  /// `sum` stands in for the problem's, and rounds off its kinks over `band`.
  KinkedSolver(const Problem& problem, RowSum& sum, const Point& x, double band, Course& course)
      : problem_(&problem),
        sum_(&sum),
        course_(&course),
        directions_(problem.l2, {&course.team(), &course.monitor()}, true),
        iterate_(sum, directions_, x, sum.move_to(x)),
        band_(band) {
    course.set_first_value(std::abs(iterate_.value()));
  }

  [[nodiscard]] const Point& x() const { return iterate_.x(); }
  [[nodiscard]] const Standing& standing() const { return standing_; }
  Outcome outcome(Status status) { return {status, standing_, x(), exact_dual()}; }
  [[nodiscard]] double band() const { return band_; }
  /// Whether the kinks have cut so many steps short that another method should take over.
  [[nodiscard]] bool crawling() const { return steps_ >= 12; }

  /// Minimises the rounded objective until its excess is small beside the slack, or until the gap
  /// meets `goal` if the slack allows that. Returns whether that made progress.
  bool minimise(double goal) {
    const double before = iterate_.value();
    if (!step_near_kinks(goal)) solved_ = take_steps(iterate_, *sum_, goal);
    assess();
    const double noise = 1e-14 * standing_.value;
    const bool tighter = slack_ < 0.7 * least_slack_ && slack_ > noise;
    if (tighter) least_slack_ = slack_;
    if (!wary_ && solved_ && !tighter && standing_.gap > goal) {
      // The excess has misled, so the rounds from here on go by the gap itself.
      wary_ = true;
      solved_ = false;
      least_slack_ = infinity;
      return true;
    }
    return tighter || (!solved_ && before - iterate_.value() > noise);
  }

  /// Moves the rounding to the new dual point, unless the last one has yet to be made the most of.
  void narrow(double goal) {
    if (!solved_ || (slack_ < 0.5 * goal && !exhausted_)) return;
    // A narrow band makes steps short, so it is kept while the slack falls fast without that. It
    // also magnifies the rounding of the predictions, which near the end can outweigh the slack.
    double factor = slack_before_ < infinity && slack_ < 0.01 * slack_before_ ? 1 : 0.25;
    if (exhausted_ && standing_.gap > 2 * slack_) factor = 4;
    band_ = std::clamp(factor * band_, 1e-8 * problem_->band, problem_->band);
    iterate_.adopt(sum_->round_off(band_));
    directions_.forget();
    slack_before_ = slack_;
    slack_ *= factor;
    steps_ = 0;
  }

  /// Makes the dual point meet the free intercept's constraint, that it sums to zero.
  void balance() {
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds && imbalance() > 0; ++round) {
      const double curvature = sum_->hessian(problem_->free, {})(0, 0);
      Point direction(x().size());
      direction.back() = -iterate_.gradient().back() / std::max(curvature, 1 / band_);
      iterate_.follow(direction, 1e-9, false);
      assess();
    }
  }

  /// Where rounding leaves this dual point worthless, that of a whole Newton step may do; see
  /// solve_smooth.
  void certify_by_step() {
    if (standing_.gap < standing_.value) return;
    const double rest = exact_gap(*problem_, x(), iterate_.loss().gradient,
                                  index_range(0, std::ssize(x())), *course_);
    if (rest < 1e-20 * standing_.value) standing_.gap = std::min(standing_.gap, slack_ + rest);
  }

  void recompute() {
    iterate_.adopt(sum_->move_to(x()));
    assess();
  }

  /// The gap, were the dual point balanced.
  [[nodiscard]] double hoped_gap() const { return standing_.gap - (imbalance() * problem_->band); }

 private:
  /// The size of the dual point's sum, unless that is only the rounding of the predictions.
  [[nodiscard]] double imbalance() const {
    if (problem_->free.empty()) return 0;
    const double resolution = (std::abs(x().back()) + problem_->band) / band_;
    const double noise = 8 * unit_roundoff<double> *
                         (sum_->workload().rows + (resolution * iterate_.loss().curved_rows));
    const double size = std::abs(iterate_.gradient().back());
    return size > noise ? size : 0;
  }

  /// Rounding leaves the dual point's sum a little off zero. A nudge of the intercept gives one
  /// that is off the other way, and between the two lies one whose sum is zero.
  Point exact_dual() {
    Point dual = sum_->dual();
    const double off = std::reduce(dual.begin(), dual.end());
    const double size = std::transform_reduce(dual.begin(), dual.end(), 0.0, std::plus(),
                                              [](double a) { return std::abs(a); });
    if (problem_->free.empty() || imbalance() > 0 || std::abs(off) <= 1e-13 * size) return dual;
    Point nudge(x().size());
    nudge.back() =
        std::copysign(unit_roundoff<double> * (std::abs(x().back()) + problem_->band), off);
    sum_->aim(nudge);
    for (int doubling = 2; doubling < 24; doubling += 2) {
      const double other = -sum_->settle(1 << doubling).gradient.back();
      if (other * off > 0) continue;
      const Point beyond = sum_->dual();
      const double share = off / (off - std::reduce(beyond.begin(), beyond.end()));
      for (Index i = 0; i < std::ssize(dual); ++i)
        dual[i] += std::clamp(share, 0.0, 1.0) * (beyond[i] - dual[i]);
      break;
    }
    iterate_.adopt(sum_->settle(0));
    return dual;
  }

  void assess() {
    const Audit audit = sum_->audit(1);
    slack_ = std::max(audit.slack, 0.0);
    const double rest = ridge_gap(*problem_, x(), iterate_.loss().gradient);
    standing_ = {audit.loss + iterate_.penalty(), iterate_.penalty(),
                 slack_ + rest + (imbalance() * problem_->band)};
  }

  /// Takes the steps on the rows near a kink, where reading all rows is what a step would cost.
  /// False if it has not, or if rows that sat out have crossed a kink.
  bool step_near_kinks(double goal) {
    RowLosses* local = sum_->local();
    if (local == nullptr || slack_ == infinity || misses_ > 1 ||
        newton::Directions::factor_cost(*local, iterate_.loss().curved_rows) > 1.5) {
      return false;
    }
    const auto near = local->near_kinks(iterate_.loss(), misses_ > 0 ? 4 : 1);
    if (!near) return false;
    newton::Iterate inner(*near, directions_, x(), iterate_.loss());
    // With too few rows, the objective falls far below where the last dual point allows it to.
    const double before = iterate_.value();
    solved_ = take_steps(inner, *near, goal, before - (100 * slack_));
    const double promised = before - inner.value();
    if (promised <= 100 * slack_) {
      Point direction = inner.x();
      add_scaled(-1, x(), direction);
      iterate_.follow(direction, 0.03, true);
    }
    const bool kept =
        before - iterate_.value() >= promised - std::max(0.02 * slack_, 1e-14 * before);
    misses_ += kept ? 0 : 1;
    return kept;
  }

  /// Whether the steps have got as far as they were meant to, or as far as they can.
  bool take_steps(newton::Iterate& iterate, RowSum& sum, double goal, double lowest = -infinity) {
    constexpr int most_steps = 12;
    constexpr double share = 0.03;
    double slack = slack_;
    for (int step = 0, idle = 0; step < most_steps && iterate.value() >= lowest; ++step) {
      const double before = iterate.value();
      iterate.step();
      ++steps_;
      const double gain = before - iterate.value();
      idle = gain > 1e-15 * std::abs(before) ? 0 : idle + 1;
      exhausted_ = idle == 3;
      if (exhausted_) return true;
      if (course_->monitor().out_of_time()) break;
      // Each kink that a step meets cuts it short, so what the next would gain says too little.
      const double next = std::max(iterate.excess(), 0.0);
      const double shortfall = 1 - std::min(next / std::max(gain, 1e-300), 0.9);
      const double excess = next / (shortfall * shortfall);
      if (excess > std::max(share * slack, 0.1 * goal) && idle == 0) continue;
      slack = sum.audit(1).slack;
      const double rest = ridge_gap(*problem_, iterate.x(), iterate.loss().gradient);
      const bool strict = wary_ || slack < 1e-8 * std::abs(before);
      if (slack < 0.8 * goal ? slack + rest <= 0.9 * goal
                             : (strict ? rest : excess) <= share * slack)
        return true;
    }
    return false;
  }

  const Problem* problem_;
  RowSum* sum_;
  Course* course_;
  newton::Directions directions_;
  newton::Iterate iterate_;
  double band_;
  Standing standing_;
  /// Now, or as it is expected to be; under the band before; and the least so far.
  double slack_ = infinity;
  double slack_before_ = infinity;
  double least_slack_ = infinity;
  Index steps_ = 0;
  int misses_ = 0;
  bool solved_ = true;
  bool wary_ = false;
  /// Whether the last steps gained nothing.
  bool exhausted_ = false;
};

}  // namespace pyoptim::linear
