#include "models/linear/course.hpp"

#include "base/errors.hpp"

namespace pyoptim::linear {
namespace {

std::string describe(const Summary& summary, double tolerance) {
  const std::string state =
      text(" after ", summary.iterations, " iterations, with a relative gap of ",
           summary.optimality, " against tol=", tolerance, ".");
  switch (summary.status) {
    case Status::rounding_floor:
      return "Met the rounding floor" + state +
             text(" Raise tol above ", summary.optimality, ", lower C, or scale the data.");
    case Status::unbounded:
      return "There is no minimum: unpenalised weights separate the classes, and grow without "
             "limit. Add a penalty, with a finite C.";
    default:
      return describe_stop(summary.status, state);
  }
}

}  // namespace

double Course::goal(const Standing& standing) const {
  const double allowed = tolerance() * standing.value;
  return std::min(allowed,
                  std::max(std::sqrt(tolerance()) * standing.penalty, tolerance() * allowed));
}

Progress Course::progress(const Standing& standing) const {
  // Zero is a dual value too, so no gap is above the objective.
  const double relative = standing.gap <= 0 ? 0 : std::fmin(standing.gap / standing.value, 1.0);
  return {venue_.first_problem, iterations_, problem_->scale * standing.value, relative};
}

std::optional<Status> Course::report(const Standing& standing, bool advanced) {
  require(std::isfinite(standing.value), "The objective overflows. Scale the data down.");
  ++iterations_;
  idle_.note(standing.value, 1e-14 * standing.value, standing.gap, advanced);
  history_.add(progress(standing));
  limit_ = venue_.monitor->report(progress(standing), team());
  if (!limit_ && options_->max_iterations > 0 && iterations_ >= options_->max_iterations)
    limit_ = Status::iteration_limit;
  // Where rounding has spoilt the steps, they can gain a little for ever.
  constexpr Index longest_crawl = 500;
  crawl_.note(standing.value, 0.01 * standing.value, standing.gap);
  if (!limit_ && crawl_.rounds() >= longest_crawl) return Status::rounding_floor;
  return limit_;
}

Summary Course::finish(Status status, const Standing& standing) {
  const Progress last = progress(standing);
  if (status == Status::rounding_floor || status == Status::iteration_limit) {
    if (tolerance() == 0) {
      status = Status::budget_spent;
    } else if (last.optimality <= tolerance()) {
      status = Status::converged;
    }
  }
  Summary summary{status, {}, last.objective, last.optimality, iterations_, history_.finish(last)};
  summary.message = describe(summary, tolerance());
  return summary;
}

Outcome better_of(Outcome earlier, Outcome last) {
  earlier.status = last.status;
  const bool regressed =
      last.status != Status::converged && earlier.standing.gap < last.standing.gap;
  return std::move(regressed ? earlier : last);
}

}  // namespace pyoptim::linear
