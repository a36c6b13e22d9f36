// Progress reports, and the limits that end a call early.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <vector>

#include "base/team.hpp"
#include "pyoptim/control.hpp"

namespace pyoptim {

/// What a search keeps of max_time, so that folds which run out do not ruin the final model too.
inline constexpr double refit_share = 0.3;

/// One for a call, shared by its problems.
class Monitor {
 public:
  explicit Monitor(const Control& control) : control_(&control) {}

  /// Whether problems may run side by side, off the calling thread.
  [[nodiscard]] bool allows_side_by_side() const { return !control_->callback; }

  [[nodiscard]] bool has_deadline() const { return control_->max_seconds < infinity; }

  [[nodiscard]] bool out_of_time() const {
    return has_deadline() && elapsed_seconds() >= control_->max_seconds;
  }

  /// Shows a round to the caller and says why to stop, if there is a reason. `wind_down` is the
  /// time that the solver would still need after stopping, in seconds.
  std::optional<Status> report(const Progress& progress, const Team& team, double wind_down = 0);

  [[nodiscard]] double elapsed_seconds() const;

 private:
  const Control* control_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_display_ = 0;
  std::atomic<bool> stopped_ = false;
};

/// The rounds of one problem. Every other one is dropped whenever there are too many.
class History {
 public:
  void add(const Progress& progress);
  /// The rounds kept, closed by the final state.
  std::vector<Progress> finish(const Progress& last);

 private:
  std::vector<Progress> rounds_;
  Index seen_ = 0;
  Index stride_ = 1;
};

/// The words for an end that any solver can come to. `state` says where it stood, from " after".
std::string describe_stop(Status status, const std::string& state);

/// Counts one problem into the summary of several: sums, with the worst status and optimality.
void merge_into(Summary& total, const Summary& part);

}  // namespace pyoptim
