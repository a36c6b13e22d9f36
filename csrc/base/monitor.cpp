#include "base/monitor.hpp"

namespace pyoptim {

double Monitor::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::optional<Status> Monitor::report(const Progress& progress, const Team& team,
                                      double wind_down) {
  constexpr double display_interval = 0.05;
  team.poll();
  const double now = elapsed_seconds();
  if (control_->display && team.on_calling_thread() && now >= next_display_) {
    control_->display(progress);
    next_display_ = now + display_interval;
  }
  if (stopped_ || (control_->callback && control_->callback(progress))) {
    stopped_ = true;
    return Status::stopped_by_callback;
  }
  if (now + wind_down >= control_->max_seconds) return Status::time_limit;
  return std::nullopt;
}

void History::add(const Progress& progress) {
  constexpr Index capacity = 2048;
  if (seen_++ % stride_ != 0) return;
  if (std::ssize(rounds_) == capacity) {
    for (Index kept = 0; kept < capacity / 2; ++kept) rounds_[kept] = rounds_[2 * kept];
    rounds_.resize(capacity / 2);
    stride_ *= 2;
  }
  rounds_.push_back(progress);
}

std::vector<Progress> History::finish(const Progress& last) {
  while (!rounds_.empty() && rounds_.back().iterations == last.iterations) rounds_.pop_back();
  rounds_.push_back(last);
  return std::move(rounds_);
}

std::string describe_stop(Status status, const std::string& state) {
  switch (status) {
    case Status::converged:
      return "Converged" + state;
    case Status::budget_spent:
      return "Ended as tol=0 asks" + state;
    case Status::iteration_limit:
      return "Reached max_iter" + state + " Raise max_iter or tol, or scale the variables.";
    case Status::time_limit:
      return "Reached max_time" + state + " Raise max_time or tol.";
    case Status::stopped_by_callback:
      return "Stopped by the callback" + state;
    default:
      return "Stalled" + state;
  }
}

void merge_into(Summary& total, const Summary& part) {
  const auto badness = [](const Summary& summary) {
    const bool as_planned = summary.status == Status::converged ||
                            summary.status == Status::budget_spent ||
                            summary.status == Status::no_improvement;
    return std::pair(!as_planned, summary.optimality);
  };
  if (total.message.empty() || (!part.message.empty() && badness(part) > badness(total))) {
    total.status = part.status;
    total.message = part.message;
  }
  total.objective += part.objective;
  total.optimality = std::max(total.optimality, part.optimality);
  total.iterations += part.iterations;
  total.history.insert(total.history.end(), part.history.begin(), part.history.end());
}

}  // namespace pyoptim
