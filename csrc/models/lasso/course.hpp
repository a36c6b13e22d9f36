// The rounds at one alpha: when they end, and the words for how they went.
#pragma once

#include "base/monitor.hpp"
#include "pyoptim/lasso.hpp"
#include "solvers/idle_watch.hpp"

namespace pyoptim::lasso {

/// What the problems of one call share.
struct Run {
  const LassoOptions* options;
  const Team* team;
  Monitor* monitor;
};

/// How good a point is, in the units of the design's sums.
struct Assessment {
  double objective = 0;
  double gap = 0;
  /// The sum of the L1 terms.
  double l1 = 0;
  /// The largest violation, and the rounding of a slope, for a column of length 1.
  double worst = 0;
  double noise = 0;
  /// The gap that rounding hides.
  double floor = 0;
};

class Course {
 public:
  /// The rows have that `weight` in all, and the tolerance is relative to `scale`.
  Course(const Run& run, Index problem, double weight, double scale)
      : run_(run), problem_(problem), weight_(weight), scale_(scale) {}

  /// Begins a round, and says why to stop if the caller has a reason.
  std::optional<Status> report(const Assessment& state);
  /// Why to stop, if the state or the rounds so far give a reason.
  [[nodiscard]] std::optional<Status> verdict(const Assessment& state) const;
  Summary finish(Status status, const Assessment& state);

 private:
  [[nodiscard]] Index rounds() const { return std::ssize(history_) - 1; }
  [[nodiscard]] double relative(double gap) const { return scale_ > 0 ? gap / scale_ : gap; }
  [[nodiscard]] std::string describe(Status status, const Assessment& state) const;

  Run run_;
  Index problem_;
  double weight_;
  double scale_;
  std::vector<Progress> history_;
  IdleWatch idle_;
  double least_gap_ = infinity;
};

}  // namespace pyoptim::lasso
