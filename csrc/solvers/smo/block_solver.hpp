// SMO on one block's small kernel matrix.
#pragma once

#include "base/team.hpp"
#include "pyoptim/smo.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

template <class T>
class BlockSolver {
 public:
  BlockSolver(const Geometry& geometry, PairRule rule, PairStepper<T>& stepper, const Team& team)
      : geometry_(geometry), rule_(rule), stepper_(&stepper), team_(&team) {}

  /// Moves the block's variables until their violation is within `tolerance`, or the steps run
  /// out. Updates their residuals too, and returns the number of steps.
  Index solve(Block<T>& block, double tolerance, Index max_steps);

 private:
  Run step_pairs(Block<T>& block, double tolerance, Index max_steps);

  Geometry geometry_;
  PairRule rule_;
  PairStepper<T>* stepper_;
  const Team* team_;
  double credit_ = 0;  // cycles of pair steps not yet matched by free steps
};

}  // namespace pyoptim::smo
