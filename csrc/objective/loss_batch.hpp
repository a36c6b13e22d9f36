// A loss and its derivatives for a batch of rows at once, which vectorises.
#pragma once

#include "pyoptim/objective.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

struct LossBatch {
  static constexpr Index longest = 128;

  Index count;
  const double* targets;
  const double* weights;
  const double* predictions;
  double* slopes;
  double* curvatures;
};

/// Fills in the weighted derivatives, and returns the weighted sum of the losses if it is wanted.
double derive_losses(const Loss& loss, const LossBatch& batch, bool with_value,
                     const simd::Routines<double>& simd);

}  // namespace pyoptim
