// One problem of a linear fit: what is minimised, when that ends, and the words for how it went.
#pragma once

#include "models/linear/trainer.hpp"
#include "objective/loss_sum.hpp"
#include "solvers/idle_watch.hpp"

namespace pyoptim::linear {

/// The sum of the losses, plus sum_j l1_j |x_j| + l2_j x_j^2 / 2.
struct Problem {
  RowSum* sum;
  Loss loss;
  /// Empty if all are zero.
  Point l1;
  Point l2;
  /// The variables with no penalty.
  std::vector<Index> free;
  /// What turns this objective into the caller's.
  double scale = 1;
  /// Whether the start knows nothing of the solution.
  bool cold = true;
  /// Over which the sum now rounds off kinks.
  double band = 1;
};

/// How good a point is.
struct Standing {
  double value = 0;
  double penalty = 0;
  double gap = infinity;
};

class Course {
 public:
  Course(const Problem& problem, const LinearOptions& options, const Venue& venue)
      : problem_(&problem), options_(&options), venue_(venue) {}

  [[nodiscard]] const Team& team() const { return *venue_.team; }
  [[nodiscard]] const Monitor& monitor() const { return *venue_.monitor; }
  [[nodiscard]] double tolerance() const { return options_->tolerance; }
  [[nodiscard]] std::uint64_t seed() const { return options_->seed; }
  [[nodiscard]] Index iterations() const { return iterations_; }

  /// Whether the losses have all but vanished, so that their rounding can outweigh the penalty.
  [[nodiscard]] bool vanishing(const Standing& standing) const {
    return standing.penalty > 0 && standing.value < 1e-12 * first_value_;
  }
  /// The gap to aim for. It is below the tolerance where the weights change the objective so little
  /// that they could otherwise be far off.
  [[nodiscard]] double goal(const Standing& standing) const;

  /// Ends an iteration, and says why to stop if a limit has been reached. `advanced` vouches for
  /// progress that the standing may not show.
  std::optional<Status> report(const Standing& standing, bool advanced = false);
  /// The caller's limit that the last report met, even if the method ended for a reason of its own.
  [[nodiscard]] std::optional<Status> limit() const { return limit_; }
  /// How many reports running have shown neither a lower objective nor a much lower gap.
  [[nodiscard]] Index idle() const { return idle_.rounds(); }
  /// Another method takes over, whose progress is its own.
  void change_method() { idle_ = crawl_ = {}; }
  void set_first_value(double value) { first_value_ = std::max(first_value_, value); }

  /// A run that ended short of its goal has still converged if it is within the tolerance.
  Summary finish(Status status, const Standing& standing);

 private:
  [[nodiscard]] Progress progress(const Standing& standing) const;

  const Problem* problem_;
  const LinearOptions* options_;
  Venue venue_;
  History history_;
  Index iterations_ = 0;
  double first_value_ = 0;
  IdleWatch idle_;
  IdleWatch crawl_;
  std::optional<Status> limit_;
};

struct Outcome {
  Status status;
  Standing standing;
  Point x;
  /// For a loss with kinks.
  Point dual = {};  // NOLINT(readability-redundant-member-init): may be left out
};

/// The last outcome, or an earlier one with a smaller gap under the last one's status.
Outcome better_of(Outcome earlier, Outcome last);

/// By whichever of the methods below suits the problem.
Outcome solve(const Problem& problem, Point x, Course& course);
/// Goes on by one of the next two from where another method ended, on local rows. A smooth loss
/// needs no multipliers.
Outcome take_over(const Problem& problem, Point x, const Standing& standing,
                  const Point& multipliers, Course& course);
/// For a smooth loss and no L1 penalty. `excess` may bound the value at x less the minimum.
Outcome solve_smooth(const Problem& problem, Point x, Course& course, double excess = infinity);
/// For a loss with kinks.
Outcome solve_kinked(const Problem& problem, Point x, Course& course);
/// For a smooth loss and an L1 penalty.
Outcome solve_sparse(const Problem& problem, const Point& x, Course& course);
/// For local rows and an L2 penalty on all weights, with any loss but the logistic one. It hands
/// over to one of the others if it proves slow.
Outcome solve_dual(const Problem& problem, const Point& x, Course& course);

}  // namespace pyoptim::linear
