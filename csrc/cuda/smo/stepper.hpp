// Pair steps on a block whose kernel matrix is on the card.
#pragma once

#include "cuda/kernel/tiles.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::cuda {

template <class T>
class Stepper final : public smo::PairStepper<T> {
 public:
  explicit Stepper(Lane& lane) : lane_(&lane) {}

  /// Where to put the kernel matrix of the next block.
  Table<T> room_for(Index size);

  smo::Run run(smo::Block<T>& block, const smo::Frame& frame, Index max_steps) override;
  void fetch_kernel(smo::Block<T>& block) override;

 private:
  Lane* lane_;
  Array<T> kernel_;
  Index stride_ = 0;
  bool fetched_ = false;
  Array<smo::Variable> variables_;
  Array<T> diagonal_;
  Array<smo::Run> run_;
};

}  // namespace pyoptim::cuda
