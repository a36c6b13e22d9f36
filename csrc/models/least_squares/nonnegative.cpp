#include "models/least_squares/nonnegative.hpp"

namespace pyoptim::least_squares {
namespace {

/// [R c], rotated so that the free columns come first and form a triangle.
class ActiveSet {
 public:
  ActiveSet(Echelon factor, std::span<const double> target, const Team& team)
      : work_(std::move(factor)),
        size_(work_.upper.columns),
        least_gain_(16 * unit_roundoff<double> * std::sqrt(dot(target, target))),
        team_(&team) {
    work_.upper.values.insert(work_.upper.values.end(), target.begin(), target.end());
    ++work_.upper.columns;
  }

  /// Frees the column of steepest descent in the caller's units. False if none descends.
  bool free_steepest(std::span<const double> noise, std::span<const double> scales) {
    const Index free = std::ssize(weights_);
    const auto residual = work_.upper.column(size_).subspan(free);
    std::vector<double> slopes(size_ - free);
    team_->for_ranges(size_ - free, 1, 2.0 * residual.size(), [&](Index begin, Index end, int) {
      for (Index k = begin; k < end; ++k) {
        const Index column = work_.order[free + k];
        const auto rest = work_.upper.column(free + k).subspan(free);
        const double length = std::sqrt(dot(rest, rest));
        const double slope = dot(rest, residual);
        if (length > noise[column] && slope > least_gain_ * length)
          slopes[k] = slope / scales[column];
      }
    });
    while (true) {
      const auto steepest = std::ranges::max_element(slopes);
      if (steepest == slopes.end() || *steepest == 0) return false;
      const Index place = free + (steepest - slopes.begin());
      *steepest = 0;
      if (!stands_out(work_, free, place, noise)) continue;
      work_.swap_columns(free, place);
      eliminate_below(work_.upper, free, work_.upper.rows - free, *team_);
      weights_.push_back(0);
      return true;
    }
  }

  /// Moves towards the optimum of the free columns. False if a weight met zero on the way.
  bool advance() {
    const Index free = std::ssize(weights_);
    std::vector<double> goal = work_.upper.block(free, size_, 1).values;
    solve_upper(work_.upper, goal);
    double reach = 1;
    Index blocker = -1;
    for (Index k = 0; k < free; ++k) {
      if (goal[k] >= 0 || weights_[k] > reach * (weights_[k] - goal[k])) continue;
      reach = weights_[k] / (weights_[k] - goal[k]);
      blocker = k;
    }
    for (Index k = 0; k < free; ++k) {
      weights_[k] = std::max(std::lerp(weights_[k], goal[k], reach), 0.0);
    }
    if (blocker < 0) return true;
    move_behind(work_, blocker, free, *team_);
    weights_.erase(weights_.begin() + blocker);
    return false;
  }

  [[nodiscard]] NonnegativeSolution solution(bool optimal) const {
    const Index free = std::ssize(weights_);
    std::vector<double> weights(size_);
    for (Index k = 0; k < free; ++k) weights[work_.order[k]] = weights_[k];
    return {weights, {work_.upper.block(free, 0, free), work_.order}, optimal};
  }

 private:
  Echelon work_;
  Index size_;
  double least_gain_;
  const Team* team_;
  std::vector<double> weights_;
};

}  // namespace

NonnegativeSolution solve_nonnegative(const Echelon& factor, std::span<const double> target,
                                      std::span<const double> noise, std::span<const double> scales,
                                      const Team& team) {
  ActiveSet set(factor, target, team);
  // Each round lowers the objective, so only rounding could make it cycle.
  for (Index round = 0; round < 30 * factor.upper.columns; ++round) {
    if (!set.free_steepest(noise, scales)) return set.solution(true);
    while (!set.advance()) team.poll();
  }
  return set.solution(false);
}

}  // namespace pyoptim::least_squares
