#include "models/linear/gap.hpp"

#include "objective/losses.hpp"
#include "solvers/newton/conjugate.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::linear {
namespace {

bool may_run_away(const Problem& problem) {
  const ModelShape shape = problem.sum->shape();
  return problem.loss.type == LossType::logistic && !problem.free.empty() &&
         problem.free[0] < shape.columns * shape.outputs;
}

/// The variables' part, at the dual point scaled by `share`.
double penalty_gap(const Problem& problem, const Point& x, const Point& gradient, double share) {
  double gap = 0;
  for (Index j = 0; j < std::ssize(x); ++j) {
    const double l1 = problem.l1[j];
    const double l2 = problem.l2[j];
    const double slope = share * gradient[j];
    if ((x[j] == 0 && std::abs(slope) <= l1) || l1 + l2 == 0) continue;
    const double beyond = l2 > 0 ? shrink(slope, l1) : 0;
    gap += (l1 * std::abs(x[j])) + ((slope - beyond) * x[j]);
    if (l2 > 0) gap += (beyond + (l2 * x[j])) * (beyond + (l2 * x[j])) / (2 * l2);
  }
  return gap;
}

/// `gain` is that of the Newton step which corrected the gradient.
double gap_with(const Problem& problem, const Point& x, const Point& gradient, double gain) {
  if (problem.l1.empty()) return gain + ridge_gap(problem, x, gradient);
  double share = 1;
  bool has_ridge = true;
  for (Index j = 0; j < std::ssize(x); ++j) {
    const double l1 = problem.l1[j];
    if (l1 == 0) continue;
    if (share * std::abs(gradient[j]) > l1) share = l1 / std::abs(gradient[j]);
    has_ridge = has_ridge && problem.l2[j] > 0;
  }
  const double whole = has_ridge ? gain + penalty_gap(problem, x, gradient, 1) : infinity;
  const double scaled = penalty_gap(problem, x, gradient, share);
  if (whole <= scaled) return whole;
  const double slack = share < 1 ? std::max(problem.sum->audit(share).slack, 0.0) : 0;
  return std::min(whole, scaled + slack + gain + (2 * std::sqrt(slack * gain)));
}

Point newton_step(const Problem& problem, const Point& gradient, Indices stepped,
                  const Course& course) {
  constexpr Index most_factored = 2048;
  if (std::ssize(stepped) <= most_factored) {
    Point step(gradient.size());
    add_scaled(-1, gradient, step);
    newton::BlockFactor(*problem.sum, problem.l2, {stepped.begin(), stepped.end()}, {},
                        course.team())
        .solve(step);
    return step;
  }
  newton::Diagonal diagonal(*problem.sum, problem.l2);
  Point confined(gradient.size());
  for (const Index j : stepped) confined[j] = diagonal.inverse[j];
  diagonal.inverse = std::move(confined);
  return newton::conjugate_gradients(*problem.sum, diagonal, gradient, 0.01, 1000,
                                     {&course.team(), &course.monitor()})
      .direction;
}

}  // namespace

double ridge_penalty(const Problem& problem, const Point& x) {
  double sum = 0;
  for (Index j = 0; j < std::ssize(x); ++j) sum += problem.l2[j] * x[j] * x[j];
  return sum / 2;
}

double ridge_gap(const Problem& problem, const Point& x, const Point& loss_gradient) {
  double gap = 0;
  for (Index j = 0; j < std::ssize(x); ++j) {
    const double l2 = problem.l2[j];
    const double slope = loss_gradient[j] + (l2 * x[j]);
    if (l2 > 0) gap += slope * slope / l2;
  }
  return gap / 2;
}

double rough_gap(const Problem& problem, const Point& x, const Point& loss_gradient) {
  return gap_with(problem, x, loss_gradient, 0);
}

double exact_gap(const Problem& problem, const Point& x, const Point& loss_gradient,
                 Indices stepped, const Course& course) {
  if (stepped.empty()) return rough_gap(problem, x, loss_gradient);
  Point gradient(x.size());
  for (const Index j : stepped) gradient[j] = loss_gradient[j] + (problem.l2[j] * x[j]);
  const Point step = newton_step(problem, gradient, stepped, course);
  // Where a column sends some rows' losses down their exponential tail, a step gains only half of
  // what is left.
  const double gain = std::abs(dot(step, gradient)) / (may_run_away(problem) ? 1 : 2);
  if (stepped.size() == x.size()) return gain;
  Point corrected = problem.sum->hessian_times(step);
  add_scaled(1, loss_gradient, corrected);
  for (const Index j : stepped) corrected[j] = -problem.l2[j] * x[j];
  return gap_with(problem, x, corrected, gain);
}

bool runs_away(const Problem& problem, const Standing& standing) {
  return may_run_away(problem) && standing.value < 1e-12 * problem.sum->workload().rows;
}

}  // namespace pyoptim::linear
