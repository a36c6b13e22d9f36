// SMO on one block's small kernel matrix.
#pragma once

#include <array>
#include <vector>

#include "base/team.hpp"
#include "pyoptim/smo.hpp"
#include "simd/routines.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

template <class T>
class BlockSolver {
 public:
  BlockSolver(const Geometry& geometry, PairRule rule, const Team& team)
      : geometry_(geometry), rule_(rule), team_(&team), routines_(&simd::routines<T>()) {}

  /// Moves the block's variables until their violation is within `tolerance`, or the steps run
  /// out. Updates their residuals too, and returns the number of steps.
  Index solve(Block<T>& block, double tolerance, Index max_steps);

 private:
  struct Run {
    Index steps;
    bool converged;
  };

  Run step_pairs(Block<T>& block, double tolerance, Index max_steps);
  Run step_side(Block<T>& block, int side, T tolerance, Index max_steps);
  void set_offsets(Index position, const Variable& variable);
  [[nodiscard]] T* array(Index number) const { return arrays_.data() + (number * length_); }
  [[nodiscard]] simd::StepArrays<T> side_arrays(int side) const {
    return {array(0), array(2 + (2 * side)), array(3 + (2 * side)), array(1), length_};
  }

  Geometry geometry_;
  PairRule rule_;
  const Team* team_;
  const simd::Routines<T>* routines_;

  // The change in each residual, the diagonal, and each side's up and down offsets. The offsets
  // carry the starting residual less the side's level, and all are in units of the starting
  // violation. Scores near the top are then near 0, where T resolves them best.
  Buffer<T> arrays_;
  Index length_ = 0;
  std::vector<double> origins_;
  std::array<double, 2> side_levels_{};
  double per_unit_ = 1;
  std::array<T, 2> levels_{};
  double credit_ = 0;  // cycles of pair steps not yet matched by free steps
};

}  // namespace pyoptim::smo
