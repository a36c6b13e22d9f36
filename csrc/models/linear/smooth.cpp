// Newton's method for a smooth loss with an L2 penalty.

#include "models/linear/gap.hpp"
#include "models/linear/logistic_dual.hpp"
#include "models/linear/row_space.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/iterate.hpp"

namespace pyoptim::linear {
namespace {

/// Where rows far outnumber the variables, the first steps need only a sample of them.
Point step_from_sample(const Problem& problem, const RowLosses& all, const Point& x,
                       const newton::Setting& setting) {
  constexpr int most_steps = 8;
  const auto sample = all.sample_for_start();
  if (!sample) return {};
  newton::Directions directions(problem.l2, setting);
  newton::Iterate iterate(*sample, directions, x, sample->move_to(x));
  // Any nearer than its own sampling error would be of no use.
  const double error = 0.1 * std::ssize(x) / sample->count();
  for (int step = 0; step < most_steps && iterate.excess() > error * iterate.value(); ++step) {
    iterate.step();
  }
  return iterate.x();
}

class SmoothSolver {
 public:
  SmoothSolver(const Problem& problem, const Point& x, Course& course)
      : problem_(&problem),
        course_(&course),
        directions_(problem.l2, {&course.team(), &course.monitor()}),
        iterate_(*problem.sum, directions_, x, problem.sum->move_to(x)) {}

  Outcome run(double known_excess) {
    constexpr Index patience = 8;
    course_->set_first_value(iterate_.value());
    if (known_excess == infinity) iterate_.step();
    for (double excess = known_excess;; excess = infinity, iterate_.step()) {
      const Standing standing = assess(std::min(excess, iterate_.excess()));
      auto stop = course_->report(standing);
      if (certified_ && standing.gap <= course_->goal(standing)) stop = Status::converged;
      if (runs_away(*problem_, standing)) stop = Status::unbounded;
      if (!stop && course_->idle() >= patience) stop = Status::rounding_floor;
      if (stop) return {*stop, conclude(*stop, standing), iterate_.x()};
      if (course_->idle() == patience / 2) directions_.insist();
    }
  }

 private:
  [[nodiscard]] Standing rough() const {
    return {iterate_.value(), iterate_.penalty(),
            ridge_gap(*problem_, iterate_.x(), iterate_.loss().gradient)};
  }

  Standing certify(Indices stepped) {
    certified_ = true;
    return {iterate_.value(), iterate_.penalty(),
            exact_gap(*problem_, iterate_.x(), iterate_.loss().gradient, stepped, *course_)};
  }

  /// A gap within the tolerance leaves the weights only within about its root. So the exact gap is
  /// sought once the excess is within the tolerance's square, which Newton's method soon reaches.
  Standing assess(double excess) {
    certified_ = false;
    Standing standing = rough();
    const double size = standing.value;
    const double goal = course_->goal(standing);
    if (problem_->free.empty()) excess = std::min(excess, standing.gap);
    const double wanted = std::max(course_->tolerance() * course_->tolerance(), 1e-22) * size;
    if (standing.gap > goal || (excess > wanted && course_->idle() == 0)) {
      if (!problem_->free.empty()) standing.gap = std::max(standing.gap, excess);
      return standing;
    }
    // The predictions have been updated, not recomputed, which shows only near the floor.
    if (excess < 1e-14 * size && standing.gap > 1e-6 * goal) recompute();
    return certify(problem_->free);
  }

  void recompute() { iterate_.adopt(problem_->sum->move_to(iterate_.x())); }

  Standing conclude(Status stop, const Standing& standing) {
    if (stop == Status::unbounded) return {standing.value, standing.penalty, standing.value};
    if (stop != Status::rounding_floor) return certified_ ? standing : certify(problem_->free);
    // Where the penalty is faint beside the curvature, rounding in the gradient makes a wide gap,
    // and the dual point of a whole Newton step does not.
    recompute();
    const Standing plain = certify(problem_->free);
    if (plain.gap <= course_->tolerance() * plain.value) return plain;
    const Standing whole = certify(index_range(0, std::ssize(iterate_.x())));
    return whole.gap < plain.gap ? whole : plain;
  }

  const Problem* problem_;
  Course* course_;
  newton::Directions directions_;
  newton::Iterate iterate_;
  bool certified_ = false;
};

}  // namespace

Outcome solve_smooth(const Problem& problem, Point x, Course& course, double excess) {
  const RowLosses* local = problem.sum->local();
  if (local != nullptr && problem.cold && excess == infinity) {
    Point nearer = step_from_sample(problem, *local, x, {&course.team(), &course.monitor()});
    if (nearer.empty()) {
      nearer = start_in_row_space(problem, x, course);
      if (!nearer.empty() && course.tolerance() >= 1e-5) excess = 0;
    }
    if (nearer.empty()) {
      Start start = start_by_dual_steps(problem, x, course);
      nearer = std::move(start.x);
      excess = start.excess;
    }
    if (!nearer.empty()) x = std::move(nearer);
  }
  return SmoothSolver(problem, x, course).run(excess);
}

}  // namespace pyoptim::linear
