// Cholesky factors of diagonal blocks of a Hessian.
#pragma once

#include "linalg/cholesky.hpp"
#include "objective/loss_sum.hpp"

namespace pyoptim::newton {

/// The Hessian of the losses among some variables, plus `ridge` on its diagonal.
class BlockFactor {
 public:
  /// The diagonal is raised by as small a fraction as makes the block positive definite.
  BlockFactor(LossSum& sum, std::span<const double> ridge, std::vector<Index> variables,
              const HessianEffort& effort, const Team& team);

  /// Overwrites this block's entries of b with the solution of H x = b.
  void solve(std::span<double> b) const;

  /// What raising the diagonal adds to x'Hx.
  [[nodiscard]] double damping(std::span<const double> x) const;

 private:
  std::vector<Index> variables_;
  Point added_;
  Cholesky factor_;
};

/// The softmax does not change when all outputs move together, and an L2 penalty is least where
/// they sum to zero. This takes the mean over the outputs from each column's weights.
void remove_common_shift(std::span<double> vector, Index outputs);

/// Refuses curvatures that are not finite.
void require_finite_curvature(std::span<const double> diagonal);

}  // namespace pyoptim::newton
