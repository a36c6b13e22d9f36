// Many mini-batch steps in one launch.
#pragma once

#include "cuda/descent/examples.hpp"
#include "solvers/first_order/mover.hpp"
#include "solvers/first_order/stretch.hpp"

namespace pyoptim::cuda {

/// What SAGA remembers. All are null without it.
struct SagaMemory {
  double* slopes = nullptr;    ///< the last of each row
  double* gradient = nullptr;  ///< the mean gradient that those give
  /// For each draw, whether it is its row's first in the batch.
  const std::uint8_t* firsts = nullptr;
};

/// Everything that it points to is on the card.
struct Batches {
  Stretch stretch;
  Mover mover;
  Index first_step;
  SagaMemory saga;
};

/// Queues the steps. `room` is for the kernel's own use.
void take_batches(Lane& lane, const DenseRows& rows, const Batches& batches, const Update& update,
                  Array<double>& room);

}  // namespace pyoptim::cuda
