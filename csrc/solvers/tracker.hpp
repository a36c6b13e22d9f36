// Follows one minimisation: when it ends, what is kept of it, and the words for how it went.
#pragma once

#include <optional>
#include <string>

#include "base/monitor.hpp"
#include "objective/problem.hpp"

namespace pyoptim {

class Tracker {
 public:
  Tracker(Problem& problem, const Stopping& stopping, std::span<double> latest,
          const Control& control);

  [[nodiscard]] Index iterations() const { return iterations_; }
  [[nodiscard]] Index steps_left() const { return stopping_.max_iterations - iterations_; }
  [[nodiscard]] bool recording() const { return stopping_.record; }
  [[nodiscard]] bool out_of_time() const { return monitor_.out_of_time(); }
  /// Whether neither the tolerance nor a callback waits on the rounds.
  [[nodiscard]] bool unwatched() const {
    return stopping_.tolerance == 0 && monitor_.allows_side_by_side();
  }

  /// The first round, which refuses a start where the objective is not finite.
  std::optional<Status> begin(const Assessment& start);
  void count(Index steps) { iterations_ += steps; }
  /// Keeps an iterate. Call it after each step, if recording.
  void record(const Point& x, const Assessment& assessment);
  /// Ends a round, and says why to stop if there is a reason.
  std::optional<Status> report(const Point& x, const Assessment& assessment);
  /// The same for a method that should improve steadily, so that it has ended once it does not.
  std::optional<Status> report_descent(const Point& x, const Assessment& assessment);
  [[nodiscard]] bool within_tolerance(const Assessment& assessment) const {
    return assessment.optimality <= goal_;
  }
  /// Whether the tolerance asks for more than rounding is likely to allow from here.
  [[nodiscard]] bool near_floor(const Assessment& assessment) const {
    return stopping_.tolerance > 0 && assessment.optimality <= 1e-13 * gradient_scale_;
  }
  /// How a method that can make no more progress has ended.
  [[nodiscard]] Status stuck(const Assessment& assessment) const;

  /// `advice` is added to the message.
  Solution finish(Status status, Point x, const Assessment& assessment,
                  const std::string& advice = "");

 private:
  [[nodiscard]] Progress progress(const Assessment& assessment) const {
    return {0, iterations_, assessment.value, assessment.optimality};
  }
  [[nodiscard]] std::string describe(Status status, double optimality) const;

  Problem* problem_;
  Stopping stopping_;
  std::span<double> latest_;
  Monitor monitor_;
  History history_;
  std::vector<Progress> recorded_;
  Point path_;
  Index iterations_ = 0;
  double goal_;
  double gradient_scale_ = 0;
  Assessment best_{infinity, infinity};
  Index rounds_ = 0;
  Index best_round_ = 0;
  double last_value_ = infinity;
  Index falls_running_ = 0;
};

}  // namespace pyoptim
