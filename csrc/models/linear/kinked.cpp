// The method of multipliers for the hinge and the insensitive loss.
//
// Each round takes Newton steps on the loss with its kinks rounded off about the last dual point,
// which gives the next dual point, and then narrows the rounding. Only rows near a kink are curved,
// so the others sit out the steps as one linear term.
#include <cstdio>

#include "models/linear/gap.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/iterate.hpp"

namespace pyoptim::linear {
namespace {
double knob(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value ? std::atof(value) : otherwise;
}

class KinkedSolver {
 public:
  /// `sum` stands in for the problem's. It is at x, where it is `here`.
  KinkedSolver(const Problem& problem, RowSum& sum, Point x, LossValue here, double band,
               Course& course)
      : problem_(&problem),
        sum_(&sum),
        course_(&course),
        directions_(problem.l2, {&course.team(), &course.monitor()}),
        iterate_(sum, directions_, std::move(x), std::move(here)),
        band_(band),
        least_band_(1e-9 * band) {
    assess();
  }

  [[nodiscard]] const Point& x() const { return iterate_.x(); }
  [[nodiscard]] const Standing& standing() const { return standing_; }
  [[nodiscard]] double slack() const { return slack_; }
  [[nodiscard]] double band() const { return band_; }

  /// Minimises the rounded objective until its excess is small beside the slack, or until the gap
  /// meets `goal` if the slack allows that.
  void minimise(double goal) {
    RowLosses* local = sum_->local();
    const auto near =
        local != nullptr && moved_ ? local->near_kinks(iterate_.loss(), reach_) : nullptr;
    if (near) {
      newton::Iterate inner(*near, directions_, x(), iterate_.loss());
      take_steps(inner, *near, goal);
      Point direction = inner.x();
      add_scaled(-1, x(), direction);
      const double before = iterate_.value();
      const double promised = before - inner.value();
      const double step = iterate_.follow(direction, 0.03, true);
      // Rows that sat out may have crossed a kink.
      solved_ = before - iterate_.value() >= promised - std::max(0.1 * slack_, 1e-14 * before);
      if (std::getenv("TRACE"))
        std::printf("   near %ld step %.3f solved %d\n", near->count(), step, solved_);
      reach_ = solved_ ? std::max(reach_ / 2, knob("REACH", 1)) : reach_ * 4;
      solved_ = solved_ && settled_;
    } else {
      take_steps(iterate_, *sum_, goal);
      solved_ = settled_;
    }
    moved_ = true;
    assess();
  }

  void narrow() {
    if (!solved_) return;
    band_ = std::max(band_ * knob("SHRINK", 0.25), least_band_);
    iterate_.adopt(sum_->round_off(band_));
    directions_.forget();
    slack_ *= knob("SHRINK", 0.25);
  }

  /// Makes the dual point meet the free intercept's constraint, that it sums to zero.
  void balance() {
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds && !balanced(); ++round) {
      const Index intercept = problem_->free[0];
      Point direction(x().size());
      const double curvature = sum_->hessian(problem_->free, {})(0, 0);
      direction[intercept] = -iterate_.gradient()[intercept] / std::max(curvature, 1 / band_);
      iterate_.follow(direction, 1e-9, true);
      assess();
    }
  }

  /// At the floor, the dual point of a whole Newton step may be better; see solve_smooth.
  void certify_by_step() {
    const double rest = exact_gap(*problem_, x(), iterate_.loss().gradient,
                                  index_range(0, std::ssize(x())), *course_);
    standing_.gap = std::min(standing_.gap, slack_ + rest);
  }

  void recompute() {
    iterate_.adopt(sum_->move_to(x()));
    assess();
  }

 private:
  [[nodiscard]] double imbalance(const newton::Iterate& iterate) const {
    return problem_->free.empty() ? 0 : std::abs(iterate.gradient()[problem_->free[0]]);
  }
  [[nodiscard]] bool balanced() const {
    return imbalance(iterate_) * first_band_ <= 1e-15 * standing_.value;
  }

  void assess() {
    const Audit audit = sum_->audit(1);
    slack_ = std::max(audit.slack, 0.0);
    standing_ = {audit.loss + iterate_.penalty(), iterate_.penalty(),
                 slack_ + ridge_gap(*problem_, x(), iterate_.loss().gradient) +
                     (imbalance(iterate_) * band_)};
  }

  void take_steps(newton::Iterate& iterate, RowSum& sum, double goal) {
    constexpr int most_steps = 30;
    double slack = moved_ ? slack_ : infinity;
    int idle = 0;
    settled_ = true;
    for (int step = 0; step < most_steps && !course_->monitor().out_of_time(); ++step) {
      const double before = iterate.value();
      iterate.step();
      const double gain = before - iterate.value();
      idle = gain > 1e-15 * std::abs(before) ? 0 : idle + 1;
      const double excess = std::max(iterate.excess(), 0.0);
      if (std::getenv("TRACE"))
        std::printf("      step curved %g gain %.3g excess %.3g slack %.3g\n",
                    iterate.loss().curved_rows, gain, excess, slack);
      if (idle == 3) return;
      if (excess > std::max(knob("INNER", 0.1) * slack, 0.01 * goal) && idle == 0) continue;
      slack = sum.audit(1).slack;
      const double rest = ridge_gap(*problem_, iterate.x(), iterate.loss().gradient);
      if (slack < 0.8 * goal ? slack + rest <= 0.9 * goal : excess <= knob("INNER", 0.1) * slack)
        return;
    }
    settled_ = false;
  }

  const Problem* problem_;
  RowSum* sum_;
  Course* course_;
  newton::Directions directions_;
  newton::Iterate iterate_;
  double band_;
  double first_band_ = band_;
  double least_band_;
  double slack_ = 0;
  Standing standing_;
  double reach_ = knob("REACH", 1);
  bool moved_ = false;
  bool settled_ = true;
  bool solved_ = true;
};

/// Moves x near the optimum of a sample of the rows, if that is worthwhile, and narrows the band.
void start_from_sample(const Problem& problem, Point& x, double& band, Course& course) {
  constexpr int rounds = 2;
  RowLosses* local = problem.sum->local();
  const auto sample = local != nullptr ? local->sample_for_start() : nullptr;
  if (!sample) return;
  KinkedSolver solver(problem, *sample, x, sample->move_to(x), band, course);
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) solver.narrow();
    solver.minimise(0);
  }
  x = solver.x();
  band = solver.band();
  local->restart(local->terms().multipliers, band);
}

}  // namespace

Outcome solve_kinked(const Problem& problem, Point x, Course& course) {
  constexpr Index patience = 6;
  double band = problem.band;
  RowSum& sum = *problem.sum;
  if (problem.cold) start_from_sample(problem, x, band, course);
  KinkedSolver solver(problem, sum, x, sum.move_to(x), band, course);
  const Standing& standing = solver.standing();
  course.set_first_value(standing.value);
  const auto met = [&] { return standing.gap <= course.goal(standing); };
  std::optional<Status> stop;
  while (!stop) {
    solver.minimise(course.goal(standing));
    if (met() && course.tolerance() < 1e-8) solver.recompute();
    if (met()) solver.balance();
    if (std::getenv("TRACE"))
      std::printf("round %ld band %g value %.10g slack %.3g gap %.3g\n", course.iterations(),
                  solver.band(), standing.value, solver.slack() / standing.value,
                  standing.gap / standing.value);
    stop = course.report(standing);
    if (met()) return {Status::converged, standing, solver.x(), sum.dual()};
    if (!stop && course.idle() >= patience) stop = Status::rounding_floor;
    if (!stop && solver.slack() > 0.5 * course.goal(standing)) solver.narrow();
  }
  solver.recompute();
  solver.balance();
  if (stop == Status::rounding_floor) solver.certify_by_step();
  return {*stop, standing, solver.x(), sum.dual()};
}

}  // namespace pyoptim::linear
