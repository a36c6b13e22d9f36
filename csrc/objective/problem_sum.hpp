// Any objective's loss, as second-order methods see it.
#pragma once

#include "objective/loss_sum.hpp"
#include "objective/problem.hpp"

namespace pyoptim {

/// The Hessian of a function comes from differences of its gradients, raised to be convex.
std::unique_ptr<LossSum> loss_sum_of(Problem& problem);

}  // namespace pyoptim
