#include "models/lasso/course.hpp"

#include "base/errors.hpp"

namespace pyoptim::lasso {

std::optional<Status> Course::report(const Assessment& state) {
  history_.push_back({problem_, rounds() + 1, state.objective / weight_, relative(state.gap)});
  idle_.note(state.objective, 4 * state.floor, state.worst, state.gap < 0.9 * least_gap_);
  least_gap_ = std::min(least_gap_, state.gap);
  return run_.monitor->report(history_.back(), *run_.team);
}

std::optional<Status> Course::verdict(const Assessment& state) const {
  constexpr Index patience = 5;
  const LassoOptions& options = *run_.options;
  if (std::max(state.gap, state.floor) <= options.tolerance * scale_) return Status::converged;
  std::optional<Status> status;
  if (rounds() >= options.max_iterations) status = Status::iteration_limit;
  if (idle_.rounds() >= patience)
    status = state.worst < 1e3 * state.noise ? Status::rounding_floor : Status::stalled;
  if (state.gap <= state.floor) status = Status::rounding_floor;
  return status && options.tolerance == 0 ? Status::budget_spent : status;
}

Summary Course::finish(Status status, const Assessment& state) {
  return {status,   describe(status, state), state.objective / weight_, relative(state.gap),
          rounds(), std::move(history_)};
}

std::string Course::describe(Status status, const Assessment& state) const {
  const std::string reached =
      text(" after ", rounds(), " rounds, with a relative duality gap of ", relative(state.gap),
           " against tol=", run_.options->tolerance, ".");
  switch (status) {
    case Status::rounding_floor:
      return text("Stopped", reached, " The rounding floor of this problem is about ",
                  relative(std::max(state.floor, state.gap)), ". Raise tol above it.");
    case Status::stalled:
      return describe_stop(status, reached) +
             " The columns are too nearly dependent for this penalty. Raise alpha or tol.";
    default:
      return describe_stop(status, reached);
  }
}

}  // namespace pyoptim::lasso
