// The gradient store in this process's memory.
#pragma once

#include <vector>

#include "kernel/cached_kernel.hpp"
#include "solvers/smo/cpu_stepper.hpp"
#include "solvers/smo/shrinking_store.hpp"
#include "solvers/smo/surveyor.hpp"

namespace pyoptim::smo {

/// What a store reads of a kernel. The region must cover the problem's rows, other than guests.
template <class T>
struct StoreKernel {
  const KernelMatrix<T>* matrix;
  const CachedRegion<T>* region;
  const KernelMatrix<double>* exact;
  const std::vector<RowRounding>* rounding;
};

/// Gives the block the kernel matrix of those rows.
template <class T>
void fill_kernel(Block<T>& block, CachedKernel<T>& kernel, Indices rows) {
  // One cache line more keeps the rows out of each other's cache sets.
  block.stride = round_up(block.size(), simd::padding) + (64 / sizeof(T));
  kernel.square_block(rows, block.kernel.reserve(block.size() * block.stride), block.stride);
  block.diagonal.resize(block.size());
  for (Index k = 0; k < block.size(); ++k) block.diagonal[k] = block.row(k)[k];
}

template <class T>
class CpuStore final : public ShrinkingStore<T> {
 public:
  CpuStore(const Problem& problem, const StoreKernel<T>& kernel, const Team& team);

  Survey survey(Index wanted, Indices excluded) override;
  void load(Block<T>& block) override;
  PairStepper<T>& stepper() override { return stepper_; }

 protected:
  void update_active(const Steps& steps) override { update(this->active(), active_rows_, steps); }
  void update_frozen(Indices ids, const Steps& steps) override;
  void active_changed() override;
  void fetch_residuals() override {}
  [[nodiscard]] bool reads_rows(Index count) const override { return kernel_.reads_rows(count); }

 private:
  void update(Indices ids, Indices rows, const Steps& steps);

  CachedKernel<T> kernel_;
  Surveyor surveyor_;
  CpuStepper<T> stepper_;
  std::vector<Index> active_rows_;
  std::vector<double> sums_;
};

}  // namespace pyoptim::smo
