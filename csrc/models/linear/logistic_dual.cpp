// A row of weight c has a_i = c y p, where p ends as the probability of the wrong class, q.
// The step  p += (q - p) / (1 + c h |x|^2 / l2)  never lowers the dual if h bounds t (1 - t)
// between p and q, as in Shalev-Shwartz and Zhang's ascent.
#include "models/linear/logistic_dual.hpp"

#include "models/linear/dual_weights.hpp"
#include "models/linear/gap.hpp"

namespace pyoptim::linear {
namespace {

struct alignas(32) Variable {
  double chance;
  /// c y
  double reach;
  /// c |x|^2 / l2
  double stiffness;
  Index row;
};

struct Sweep {
  /// Of the variables, each as it was before its step.
  double slack = 0;
  /// What a free intercept may add to that.
  double imbalance = 0;
  /// The sum of c q, which is a little under that of the losses.
  double losses = 0;
};

Sweep sweep(DualWeights& weights, std::vector<Index>& order, std::vector<Variable>& variables) {
  Sweep found;
  double curvature = 0;
  weights.visit(order, variables, [&](Index, Variable& v, const auto& predict) {
    const double wrong = 1 / (1 + std::exp(std::copysign(1.0, v.reach) * predict()));
    const double nearest_half =
        std::min(std::max(0.5, std::min(wrong, v.chance)), std::max(wrong, v.chance));
    const double bend = (nearest_half * (1 - nearest_half)) + 1e-300;
    const double miss = wrong - v.chance;
    const double step = miss / (1 + (v.stiffness * bend));
    v.chance += step;
    found.slack += std::abs(v.reach) * miss * miss / (2 * bend);
    found.losses += std::abs(v.reach) * wrong;
    curvature += std::abs(v.reach) * wrong * (1 - wrong);
    return v.reach * step;
  });
  found.imbalance = weights.imbalance(curvature);
  weights.end_sweep();
  return found;
}

}  // namespace

Start start_by_dual_steps(const Problem& problem, const Point& x, const Course& course) {
  constexpr double stiffest = 150;
  const RowLosses& losses = *problem.sum->local();
  if (problem.loss.type != LossType::logistic || losses.shape().outputs > 1 ||
      3 * losses.count() > losses.shape().columns || !suits_dual_steps(problem)) {
    return {};
  }
  DualWeights weights(problem, losses, x, course.seed());
  std::vector<Variable> variables;
  variables.reserve(losses.count());
  double stiffness = 0;
  for (const Index row : losses.members()) {
    const double weight = losses.terms().weights[variables.size()];
    const double target = losses.terms().targets[variables.size()];
    variables.push_back({0, weight * target, weight * weights.curvature(row), row});
    stiffness += variables.back().stiffness;
  }
  if (!(stiffness <= stiffest * losses.count())) return {};

  std::vector<Index> order = index_range(0, losses.count());
  const double share = std::max(course.tolerance() * course.tolerance(), 1e-20);
  Sweep last = sweep(weights, order, variables);
  for (int count = 2;; ++count) {
    const Sweep found = sweep(weights, order, variables);
    const double fall = (found.slack + found.imbalance) / (last.slack + last.imbalance);
    // The slack lags a sweep behind the weights.
    Start start{weights.x(), (1.5 * found.slack * found.slack / last.slack) + found.imbalance};
    last = found;
    if (start.excess <= share * (found.losses + ridge_penalty(problem, start.x))) return start;
    if ((count > 3 && !(fall < 0.5)) || course.monitor().out_of_time()) return {std::move(start.x)};
  }
}

}  // namespace pyoptim::linear
