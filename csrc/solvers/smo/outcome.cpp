#include "solvers/smo/outcome.hpp"

#include <cmath>

#include "base/errors.hpp"

namespace pyoptim::smo {

State state_of(std::span<const Variable> variables) {
  State state{std::vector<double>(variables.size()), std::vector<double>(variables.size()), {}, {}};
  std::ranges::transform(variables, state.values.begin(), &Variable::value);
  std::ranges::transform(variables, state.residuals.begin(), &Variable::residual);
  return state;
}

double objective(const Problem& problem, std::span<const Variable> variables) {
  double total = 0;
  const double* target = problem.targets.data();
  for (const Variable& v : variables) {
    total += (problem.geometry.kink * std::abs(v.value)) - (v.value * (*target++ + v.residual) / 2);
  }
  return total;
}

double allowed_blur(const Problem& problem, std::span<const Variable> variables,
                    double objective_error) {
  return std::max(objective_error / 10, 1e-12) * std::abs(objective(problem, variables));
}

std::array<double, 2> levels(const Geometry& geometry, std::span<const Variable> variables,
                             const Extremes& extremes) {
  std::array<double, 2> result{};
  for (int side = 0; side < geometry.sides(); ++side) {
    const auto [lowest, highest] = extremes.level_range(side);
    const double middle = (lowest + highest) / 2;
    double excess = 0;
    double free = 0;
    for (const Variable& v : variables) {
      if (!geometry.is_free(v) || geometry.up_side(v) != side) continue;
      excess += geometry.gain(v) - middle;
      free += 1;
    }
    result[side] = middle + (excess / std::max(free, 1.0));
  }
  return result;
}

std::string describe_violation(double violation, double tolerance) {
  return text("The KKT violation is ", violation, " against tol=", tolerance, ". ");
}

std::string explain(Status status, double violation, double floor, double tolerance,
                    double kernel_size, std::string_view remedy) {
  if (status == Status::converged) return "The KKT violation is within tol.";
  const std::string reached = describe_violation(violation, tolerance);
  const std::string or_else = remedy.empty() ? "." : text(", or ", remedy, ".");
  switch (status) {
    case Status::iteration_limit:
      return "The solver ran out of iterations. " + reached + "Raise max_iter, or scale the data.";
    case Status::time_limit:
      return "The solver ran out of time. " + reached + "Raise max_time or tol.";
    case Status::stopped_by_callback:
      return "The callback stopped the solver. " + reached + "Let it run on to reach tol.";
    case Status::rounding_floor:
      return text("tol is below this problem's rounding floor of about ", violation + floor,
                  ", with kernel values of magnitude ", kernel_size, ". ", reached, "Raise tol",
                  remedy.empty() ? " or" : ",", " scale the data", or_else);
    case Status::unbounded:
      return text("The problem is unbounded as far as float64 can tell: with kernel values of ",
                  "magnitude ", kernel_size,
                  ", its coefficients grow until rounding hides all else, ",
                  "as they do with C=inf on classes that overlap. ", "Scale the data", or_else);
    default:
      return "The solver stalled. " + reached +
             "Check that the kernel is positive semi-definite. Scale the data" + or_else;
  }
}

}  // namespace pyoptim::smo
