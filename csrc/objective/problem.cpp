#include "objective/problem.hpp"

#include <numeric>

#include "base/random.hpp"
#include "linalg/moments.hpp"

namespace pyoptim {

Problem::Problem(const Minimization& task, const Penalty& penalty, const Team& team)
    : regularizer_(penalty, task.bounds),
      start_(task.start.begin(), task.start.end()),
      team_(&team) {
  const auto& [lower, upper] = task.bounds;
  require(size() > 0, "x0 must have at least one entry.");
  require(lower.size() == upper.size() && (lower.empty() || std::ssize(lower) == size()),
          "The bounds must have an entry for each of the ", size(), " variables.");
  for (Index j = 0; j < size(); ++j) {
    const double low = regularizer_.lower(j);
    const double high = regularizer_.upper(j);
    require(low <= high && low < infinity && high > -infinity, "The bounds of variable ", j, ", ",
            low, " and ", high, ", leave it no value.");
    require(std::isfinite(start_[j]), "x0 must be finite, but entry ", j, " is ", start_[j], ".");
    start_[j] = regularizer_.project(j, start_[j]);
  }
}

const Evaluation& Problem::loss_at(const Point& x) {
  if (x != evaluated_) {
    evaluation_ = evaluate(x);
    evaluated_ = x;
  }
  return evaluation_;
}

Assessment Problem::assess(const Point& x) {
  const Evaluation& loss = loss_at(x);
  const double value = loss.value + regularizer_.value(x);
  return {value, std::isfinite(value) ? regularizer_.violation(x, loss.gradient) : infinity};
}

Assessment Problem::assess(const Point& x, const Minorant& minorant) {
  Assessment found = assess(x);
  const double gap = std::abs(loss_at(x).value - minorant.constant - dot(minorant.gradient, x));
  if (std::isfinite(gap)) {
    found.optimality =
        std::min(found.optimality, std::max(gap, regularizer_.violation(x, minorant.gradient)));
  }
  return found;
}

double Problem::largest_curvature(const Point& gains) {
  constexpr int most_rounds = 30;
  Random random(0);
  Point vector(size());
  for (double& entry : vector) entry = random.uniform() - 0.25;
  double length = std::sqrt(dot(vector, vector));
  double estimate = 0;
  for (int round = 0; round < most_rounds; ++round) {  // power iteration
    for (Index j = 0; j < size(); ++j) vector[j] *= std::sqrt(gains[j]) / length;
    const Point product = curvature_times(vector);
    for (Index j = 0; j < size(); ++j) {
      vector[j] = std::sqrt(gains[j]) * (product[j] + regularizer_.slope(vector[j]));
    }
    length = std::sqrt(dot(vector, vector));
    if (!std::isfinite(length) || length <= 1.001 * estimate) break;
    estimate = length;
  }
  return estimate;
}

Point Problem::gains() const {
  Point gains = curvature_diagonal();
  for (double& gain : gains) {
    gain = 1 / (gain + regularizer_.curvature());
    if (!std::isfinite(gain)) gain = 1;
  }
  return gains;
}

LinearProblem::LinearProblem(const Minimization& task, const LinearObjective& objective,
                             const Team& team)
    : Problem(task, objective.penalty, team),
      rows_(objective.data, team),
      examples_{&rows_, objective.loss, objective.targets, objective.weights} {
  check_examples(examples_);
  require(size() == rows_.columns(), "x0 has ", size(), " entries, but X has ", rows_.columns(),
          " columns.");
  members_ = weighted_rows(examples_);
  if (objective.weights.empty()) return;
  const double total = std::accumulate(objective.weights.begin(), objective.weights.end(), 0.0);
  require(total > 0 && std::isfinite(total), "The weights must have a finite sum above zero.");
  examples_.positive_weight = examples_.negative_weight = rows_.count() / total;
}

Evaluation LinearProblem::evaluate(const Point& x) {
  return mean_loss(examples_, members_, x, rows_.count(), team());
}

Point LinearProblem::curvature_times(const Point& direction) {
  const Point zeros(rows_.count());
  Examples squares = examples_;
  squares.loss = {LossType::half_squared};
  squares.targets = zeros;
  const double curvature = traits_of(examples_.loss).most_curvature;
  return mean_loss(squares, members_, direction, rows_.count() / curvature, team()).gradient;
}

Point LinearProblem::curvature_diagonal() const {
  Moments moments = column_moments(rows_, examples_.weights, team());
  if (regularizer().curvature() == 0) require_no_underflow(moments);
  auto& [count, means, diagonal] = moments;
  const double curvature = traits_of(examples_.loss).most_curvature;
  for (Index j = 0; j < size(); ++j)
    diagonal[j] = curvature * (diagonal[j] + (means[j] * means[j]));
  return diagonal;
}

QuadraticProblem::QuadraticProblem(const Minimization& task, const QuadraticObjective& objective,
                                   const Team& team)
    : Problem(task, {}, team), matrix_(objective.quadratic, team), linear_(objective.linear) {
  require(matrix_.count() == size() && matrix_.columns() == size() && std::ssize(linear_) == size(),
          "x0 has ", size(), " entries, so Q must be square of that size, and c as long.");
}

Evaluation QuadraticProblem::evaluate(const Point& x) {
  Evaluation found{0, curvature_times(x)};
  for (Index j = 0; j < size(); ++j) {
    found.value += x[j] * ((found.gradient[j] / 2) + linear_[j]);
    found.gradient[j] += linear_[j];
  }
  return found;
}

Point QuadraticProblem::times(const Point& direction) const {
  Point product(size());
  team().for_ranges(size(), 8, matrix_.mean_length(), [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) product[j] = matrix_.dot(j, direction.data());
  });
  return product;
}

Point QuadraticProblem::diagonal() const {
  Point diagonal(size());
  for (Index j = 0; j < size(); ++j) {
    matrix_.for_entries(j, [&](Index column, double value) {
      if (column == j) diagonal[j] = std::max(value, 0.0);
    });
  }
  return diagonal;
}

double FunctionProblem::value(const Point& x) const {
  team().poll();
  return function_->value(x);
}

Evaluation FunctionProblem::evaluate(const Point& x) {
  require(
      static_cast<bool>(function_->gradient),
      "This Function has no gradient. Give it one, or use CoordinateDescent, which needs none.");
  Evaluation found{std::nan(""), Point(size(), std::nan(""))};
  if (!std::isfinite(dot(x, x))) return found;  // spares the function a diverged iterate
  found.value = value(x);
  if (std::isfinite(found.value)) function_->gradient(x, found.gradient);
  return found;
}

Point FunctionProblem::curvature_diagonal() const {
  Point ones(size(), 1.0);
  return ones;
}

/// By a difference of gradients at the start.
Point FunctionProblem::curvature_times(const Point& direction) {
  const double reach = 1e-6 * (1 + largest_magnitude(start())) / largest_magnitude(direction);
  Point moved = start();
  for (Index j = 0; j < size(); ++j) {
    moved[j] = regularizer().project(j, moved[j] + (reach * direction[j]));
  }
  Point product = evaluate(moved).gradient;
  const Point& base = loss_at(start()).gradient;
  for (Index j = 0; j < size(); ++j) product[j] = (product[j] - base[j]) / reach;
  return product;
}

std::unique_ptr<Problem> make_problem(const Minimization& task, const Team& team) {
  if (const auto* linear = std::get_if<LinearObjective>(&task.objective)) {
    return std::make_unique<LinearProblem>(task, *linear, team);
  }
  if (const auto* quadratic = std::get_if<QuadraticObjective>(&task.objective)) {
    return std::make_unique<QuadraticProblem>(task, *quadratic, team);
  }
  return std::make_unique<FunctionProblem>(task, std::get<FunctionObjective>(task.objective), team);
}

double evaluate(const Objective& objective, std::span<const double> x, std::span<double> gradient,
                const Control& control) {
  const auto* function = std::get_if<FunctionObjective>(&objective);
  if (function != nullptr && gradient.empty()) return function->value(x);
  require(gradient.empty() || gradient.size() == x.size(), "The gradient must be as long as x.");
  const Team team(control);
  const Minimization task{objective, x, {}};
  const auto problem = make_problem(task, team);
  const Evaluation& loss = problem->loss_at(problem->start());
  const Regularizer& regularizer = problem->regularizer();
  for (Index j = 0; j < std::ssize(gradient); ++j) {
    gradient[j] = loss.gradient[j] + regularizer.slope(x[j]) + regularizer.kink_slope(x[j]);
  }
  return loss.value + regularizer.value(x);
}

}  // namespace pyoptim
