// Pair steps on a block in this process's memory.
#pragma once

#include <array>

#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

template <class T>
class CpuStepper final : public PairStepper<T> {
 public:
  Run run(Block<T>& block, const Frame& frame, Index max_steps) override;
  void fetch_kernel(Block<T>& /*block*/) override {}

 private:
  Run step_side(Block<T>& block, int side, Index max_steps);
  void set_offsets(Index position, const Variable& variable);
  [[nodiscard]] T* array(Index number) const { return arrays_.data() + (number * length_); }
  [[nodiscard]] simd::StepArrays<T> side_arrays(int side) const {
    return {array(0), array(2 + (2 * side)), array(3 + (2 * side)), array(1), length_};
  }

  const simd::Routines<T>* routines_ = &simd::routines<T>();
  Frame frame_;
  Buffer<T> arrays_;  // the change in each residual, the diagonal, and each side's Offsets
  Index length_ = 0;
  std::array<T, 2> levels_{};
};

}  // namespace pyoptim::smo
