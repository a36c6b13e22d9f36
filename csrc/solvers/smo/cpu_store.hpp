// The gradient store in this process's memory.
#pragma once

#include <vector>

#include "kernel/cached_kernel.hpp"
#include "solvers/smo/error_ledger.hpp"
#include "solvers/smo/gradient_store.hpp"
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
}

template <class T>
class CpuStore final : public GradientStore<T> {
 public:
  CpuStore(const Problem& problem, const StoreKernel<T>& kernel, const Team& team);

  Survey survey(Index wanted, Indices excluded) override;
  void load(Block<T>& block) override;
  void apply(const Block<T>& block) override;
  void shrink(const Extremes& extremes, Indices spared) override;
  void hold_back() override { hold_back_among(std::ssize(variables_)); }
  bool admit(const Extremes& extremes, Indices spared) override;
  bool restore() override;
  [[nodiscard]] double backlog() const override;
  [[nodiscard]] double noise() const override { return ledger_.noise(); }
  Verdict verify(double tolerance, double objective_error) override;
  [[nodiscard]] State state() const override;
  [[nodiscard]] std::span<const Variable> variables() const override { return variables_; }

  // For a store that holds one shard of a larger problem:

  /// Takes in the rows that have been appended to the problem, as guests.
  void welcome_guests();
  /// `count` is the size of the whole problem.
  void hold_back_among(Index count);
  Verdict verify_within(const Accuracy& accuracy) { return ledger_.verify(variables_, accuracy); }

 private:
  /// Variables frozen together, with all the non-zero values of that time.
  struct Generation {
    std::vector<Index> frozen;
    std::vector<std::pair<Index, double>> snapshot;
  };

  [[nodiscard]] bool in_reach(Index id, const Extremes& extremes) const;
  void freeze(const Extremes& extremes, Indices spared);
  template <class Visit>
  void for_each_change(const Generation& generation, const Visit& visit) const;
  void thaw(std::size_t first);
  void set_active(std::vector<Index> ids);
  void queue_step(Index id, double step);
  void flush_steps(Indices ids, Indices rows);

  const Problem* problem_;
  CachedKernel<T> kernel_;
  ErrorLedger ledger_;
  Surveyor surveyor_;
  std::vector<Variable> variables_;
  std::vector<Index> active_;
  std::vector<Index> active_rows_;
  std::vector<Generation> generations_;
  /// So many generations at the front are held back. The last of them enters next.
  std::size_t waiting_ = 0;
  std::vector<Index> step_rows_;
  std::vector<double> steps_;
  std::vector<double> sums_;
  double values_used_ = 1;  // kernel values so far; from 1, since backlog() divides by it
};

}  // namespace pyoptim::smo
