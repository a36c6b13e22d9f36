// FISTA (Beck and Teboulle) in scaled variables, with a line search and with the gradient restart
// of O'Donoghue and Candes.
#include "solvers/first_order/walk.hpp"

namespace pyoptim {
namespace {

class LineSearch {
 public:
  LineSearch(Problem& problem, double start_value)
      : problem_(&problem), gains_(problem.gains()), start_size_(std::abs(start_value)) {}

  [[nodiscard]] const Point& gains() const { return gains_; }

  /// A proximal gradient step from `from` that does not overshoot, if there is one.
  std::optional<Point> step_from(const Point& from) {
    constexpr int most_halvings = 200;
    const Regularizer& regularizer = problem_->regularizer();
    const Evaluation base = problem_->loss_at(from);
    const double value = base.value + regularizer.value(from);
    if (!std::isfinite(value)) return std::nullopt;
    // Near the optimum values differ only by rounding, and the curvature alone can judge a step.
    const double highest = value + (1e-12 * (std::abs(value) + start_size_));
    Point x(from.size());
    double size = size_;
    for (int halving = 0; halving < most_halvings; ++halving, size /= 2) {
      for (Index j = 0; j < problem_->size(); ++j) {
        const double reach = size * gains_[j];
        const double slope = base.gradient[j] + regularizer.slope(from[j]);
        x[j] = regularizer.prox(j, from[j] - (reach * slope), reach);
      }
      const Evaluation& moved = problem_->loss_at(x);
      double bend = 0;
      double distance = 0;
      for (Index j = 0; j < problem_->size(); ++j) {
        const double change = x[j] - from[j];
        bend += change * (moved.gradient[j] - base.gradient[j] + regularizer.slope(change));
        distance += change * change / gains_[j];
      }
      if (size * bend <= distance && moved.value + regularizer.value(x) <= highest) {
        size_ = std::min(size * (4 * size * bend <= distance ? 1.5 : 1.05), 1e100);
        return x;
      }
    }
    return std::nullopt;
  }

 private:
  Problem* problem_;
  Point gains_;
  double start_size_;
  double size_ = 1;
};

}  // namespace

Solution accelerate(Problem& problem, Tracker& tracker) {
  Point x = problem.start();
  Assessment assessment = problem.assess(x);
  auto status = tracker.begin(assessment);
  LineSearch search(problem, assessment.value);
  const double bottom = -1e30 * (1 + std::abs(assessment.value));
  if (!status && dynamic_cast<LinearProblem*>(&problem) != nullptr &&
      !problem.regularizer().has_kinks()) {
    status = follow_conjugates(problem, search.gains(), tracker, x);
    assessment = problem.assess(x);
  }
  Point ahead = x;
  double weight = 1;
  while (!status) {
    std::optional<Point> next = search.step_from(ahead);
    if (!next && ahead == x) {
      status = tracker.stuck(assessment);
      break;
    }
    if (!next) {  // the extrapolation left the function's domain
      ahead = x;
      weight = 1;
      continue;
    }
    double uphill = 0;
    for (Index j = 0; j < problem.size(); ++j) {
      uphill += (ahead[j] - (*next)[j]) * ((*next)[j] - x[j]) / search.gains()[j];
    }
    if (uphill > 0) weight = 1;
    const double next_weight = (1 + std::sqrt(1 + (4 * weight * weight))) / 2;
    for (Index j = 0; j < problem.size(); ++j) {
      const double carried = (weight - 1) / next_weight * ((*next)[j] - x[j]);
      ahead[j] = problem.regularizer().project(j, (*next)[j] + carried);
    }
    weight = next_weight;
    x = std::move(*next);
    assessment = problem.assess(x);
    tracker.count(1);
    if (tracker.recording()) tracker.record(x, assessment);
    status = assessment.value < bottom ? Status::unbounded : tracker.report_descent(x, assessment);
  }
  const char* advice = "Check the gradient. If the function has kinks, use SubgradientDescent.";
  return tracker.finish(*status, x, assessment, status == Status::stalled ? advice : "");
}

}  // namespace pyoptim
