#include "solvers/tracker.hpp"

namespace pyoptim {
namespace {

/// A gradient this much smaller than the problem's own may be all rounding.
constexpr double negligible = 1e-7;

}  // namespace

Tracker::Tracker(Problem& problem, const Stopping& stopping, std::span<double> latest,
                 const Control& control)
    : problem_(&problem),
      stopping_(stopping),
      latest_(latest),
      monitor_(control),
      goal_(stopping.tolerance) {
  require(latest.empty() || std::ssize(latest) == problem.size(),
          "`latest` must be as long as x0.");
  require(stopping.tolerance >= 0, "tol must not be negative.");
  require(stopping.max_iterations >= 0, "max_iter must not be negative.");
}

std::optional<Status> Tracker::begin(const Assessment& start) {
  require(std::isfinite(start.value), "The objective is ", start.value,
          " at the starting point. Start where it is finite, or scale the data.");
  gradient_scale_ = start.optimality;
  if (problem_->convex() && goal_ > 0) {
    // Data on a small scale has small gradients everywhere, which must not pass for convergence.
    const Point origin(problem_->size());
    gradient_scale_ =
        std::max(gradient_scale_, largest_magnitude(problem_->loss_at(origin).gradient));
    goal_ *= std::min(gradient_scale_, 1.0);
  }
  if (recording()) record(problem_->start(), start);
  return report(problem_->start(), start);
}

void Tracker::record(const Point& x, const Assessment& assessment) {
  constexpr Index most_values = 125'000'000;
  require(std::ssize(path_) + std::ssize(x) + (4 * std::ssize(recorded_)) <= most_values,
          "record=True has kept 1 GB of iterates after ", iterations_, " steps. Lower max_iter.");
  path_.insert(path_.end(), x.begin(), x.end());
  recorded_.push_back(progress(assessment));
}

std::optional<Status> Tracker::report(const Point& x, const Assessment& assessment) {
  if (!latest_.empty()) std::ranges::copy(x, latest_.begin());
  history_.add(progress(assessment));
  const auto interrupted = monitor_.report(progress(assessment), problem_->team());
  if (stopping_.tolerance > 0 && assessment.optimality <= goal_) return Status::converged;
  if (interrupted) return interrupted;
  if (steps_left() > 0) return std::nullopt;
  return stopping_.tolerance > 0 ? Status::iteration_limit : Status::budget_spent;
}

std::optional<Status> Tracker::report_descent(const Point& x, const Assessment& assessment) {
  constexpr Index least_patience = 100;
  constexpr Index steady_falls = 10;
  if (const auto status = report(x, assessment)) return status;
  ++rounds_;
  const double noise = 16 * unit_roundoff<double> * std::abs(assessment.value);
  if (assessment.optimality < best_.optimality || assessment.value < best_.value - noise) {
    best_ = {
        std::min(best_.value, assessment.value),
        std::min(best_.optimality, assessment.optimality),
    };
    best_round_ = rounds_;
  }
  // Momentum can pass through a point that the steady descent after it takes long to beat.
  falls_running_ = assessment.value < last_value_ - noise ? falls_running_ + 1 : 0;
  last_value_ = assessment.value;
  if (falls_running_ >= steady_falls) return std::nullopt;
  if (rounds_ - best_round_ <= std::max(least_patience, best_round_ / 2)) return std::nullopt;
  return stuck(assessment);
}

Status Tracker::stuck(const Assessment& assessment) const {
  const bool tiny = assessment.optimality <= negligible * gradient_scale_;
  if (!tiny && !problem_->convex()) return Status::stalled;
  return stopping_.tolerance > 0 ? Status::rounding_floor : Status::budget_spent;
}

std::string Tracker::describe(Status status, double optimality) const {
  const std::string aim =
      goal_ < stopping_.tolerance ? text(" (", goal_, " at the scale of this problem)") : "";
  const std::string state = text(" after ", iterations_, " steps, with optimality ", optimality,
                                 " against tol=", stopping_.tolerance, aim, ".");
  switch (status) {
    case Status::converged:
      if (problem_->convex()) return describe_stop(status, state);
      return "Came to rest" + state +
             " Unless the function is convex, this may be only a local minimum or a saddle point.";
    case Status::rounding_floor:
      return "Met the rounding floor" + state +
             text(" Raise tol above ", optimality, ", or scale the data.");
    case Status::unbounded:
      return "The objective is unbounded below: it was still falling" + state +
             " Add bounds or a penalty.";
    case Status::diverged:
      return text("Diverged after ", iterations_, " steps.");
    default:
      return describe_stop(status, state);
  }
}

Solution Tracker::finish(Status status, Point x, const Assessment& assessment,
                         const std::string& advice) {
  if (status == Status::rounding_floor &&
      assessment.optimality <= std::min(stopping_.tolerance, negligible * gradient_scale_)) {
    status = Status::converged;  // the aim was stricter than the tolerance
  }
  return {
      std::move(x),
      {
          status,
          describe(status, assessment.optimality) + (advice.empty() ? "" : " " + advice),
          assessment.value,
          assessment.optimality,
          iterations_,
          recording() ? std::move(recorded_) : history_.finish(progress(assessment)),
      },
      std::move(path_),
  };
}

}  // namespace pyoptim
