// What a finished solve reports.
#pragma once

#include <array>
#include <span>
#include <string>

#include "pyoptim/control.hpp"
#include "solvers/smo/problem.hpp"

namespace pyoptim::smo {

/// Only the values and residuals are filled in.
State state_of(std::span<const Variable> variables);

double objective(const Problem& problem, std::span<const Variable> variables);

/// What rounding may add to the objective, if that is to stay well within a relative error.
double allowed_blur(const Problem& problem, std::span<const Variable> variables,
                    double objective_error);

/// Each side's mean gain over its free variables, or with none, the middle of the range allowed.
std::array<double, 2> levels(const Geometry& geometry, std::span<const Variable> variables,
                             const Extremes& extremes);

/// A sentence with a space after it.
std::string describe_violation(double violation, double tolerance);

/// The cause, the value reached and what to change.
std::string explain(Status status, double violation, double floor, double tolerance,
                    double kernel_size, std::string_view remedy);

}  // namespace pyoptim::smo
