#include "models/linear/dual_weights.hpp"

#include "solvers/newton/directions.hpp"

namespace pyoptim::linear {

bool suits_dual_steps(const Problem& problem) {
  constexpr double dear_factor = 10;
  LossSum& sum = *problem.sum;
  const bool penalised = problem.free.empty() || problem.free[0] == sum.shape().columns;
  return penalised && sum.local() != nullptr &&
         newton::Directions::factor_cost(sum, sum.workload().rows) > dear_factor;
}

DualWeights::DualWeights(const Problem& problem, const RowLosses& losses, const Point& start,
                         std::uint64_t seed)
    : losses_(&losses),
      free_intercept_(!problem.free.empty()),
      weights_(losses.rows().columns()),
      random_(seed) {
  make_frame(problem);
  norms_ = losses.rows().norms(frame_, losses.team());
  if (!losses.shape().intercept) return;
  typical_curvature_ = gain_ * std::reduce(norms_.begin(), norms_.end()) / std::ssize(norms_);
  intercept_gain_ = free_intercept_ ? 0.02 * typical_curvature_ : 1 / problem.l2.back();
  if (free_intercept_) intercept_ = start.back();
}

void DualWeights::make_frame(const Problem& problem) {
  const Rows& rows = losses_->rows();
  const auto ridge = std::span(problem.l2).first(rows.columns());
  if (std::ranges::count(ridge, ridge[0]) == std::ssize(ridge)) {
    gain_ = 1 / ridge[0];
  } else {
    for (const double l2 : ridge) frame_.gains.push_back(1 / l2);
  }
  if (rows.sparse() || losses_->centre().empty()) return;
  frame_.centre = losses_->centre();
  frame_.centred = index_range(0, rows.columns());
}

Point DualWeights::x() const {
  Point x;
  x.reserve(losses_->shape().size());
  append(x, weights_);
  const double shift = frame_.centre.empty() ? dot(losses_->centre(), weights_) : 0;
  if (losses_->shape().intercept) x.push_back(intercept_ + shift);
  return x;
}

}  // namespace pyoptim::linear
