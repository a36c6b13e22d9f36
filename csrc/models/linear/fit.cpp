// The entry points, and the choice of a method.
#include "models/linear/dual_weights.hpp"
#include "models/linear/row_space.hpp"

namespace pyoptim {
namespace {

std::vector<LinearFit> fit_all(const LinearData& data, const LinearOptions& options,
                               std::span<const double> Cs, const LinearModel& start,
                               const Control& control) {
  const Team team(control);
  Monitor monitor(control);
  return linear::walk_path(Rows(data.matrix, team), data, options, Cs, start, {&team, &monitor});
}

}  // namespace

linear::Outcome linear::solve(const Problem& problem, Point x, Course& course) {
  if (!problem.l1.empty()) return solve_sparse(problem, x, course);
  if (problem.cold && problem.loss.type != LossType::logistic && suits_dual_steps(problem)) {
    if (auto outcome = solve_in_row_space(problem, x, course)) return std::move(*outcome);
    return solve_dual(problem, x, course);
  }
  if (traits_of(problem.loss).smooth) return solve_smooth(problem, std::move(x), course);
  return solve_kinked(problem, std::move(x), course);
}

linear::Outcome linear::take_over(const Problem& problem, Point x, const Standing& standing,
                                  const Point& multipliers, Course& course) {
  course.change_method();
  Problem warm = problem;
  warm.cold = false;
  RowLosses& losses = *problem.sum->local();
  if (!losses.terms().kinked()) return solve_smooth(warm, std::move(x), course, standing.gap);
  warm.band =
      problem.band * std::clamp(std::sqrt(std::abs(standing.gap) / standing.value), 0.01, 1.0);
  losses.restart(multipliers, warm.band);
  return solve_kinked(warm, std::move(x), course);
}

LinearFit fit_linear(const LinearData& data, const LinearOptions& options, const Control& control,
                     const LinearModel& start) {
  return std::move(fit_all(data, options, {&options.C, 1}, start, control)[0]);
}

std::vector<LinearFit> fit_linear_path(const LinearData& data, const LinearOptions& options,
                                       std::span<const double> Cs, const Control& control) {
  return fit_all(data, options, Cs, {}, control);
}

}  // namespace pyoptim
