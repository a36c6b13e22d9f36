// The gradient store in this process's memory.
#pragma once

#include <vector>

#include "kernel/cached_kernel.hpp"
#include "kernel/training_kernel.hpp"
#include "solvers/smo/error_ledger.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

template <class T>
class CpuStore final : public GradientStore<T> {
 public:
  /// The region must cover the problem's rows.
  CpuStore(const Problem& problem, TrainingKernel& kernel, const CachedRegion<T>& region,
           const Team& team);

  Survey survey(Index wanted, Indices excluded) override;
  void load(Block<T>& block) override;
  void apply(const Block<T>& block) override;
  void shrink(const Extremes& extremes, Indices spared) override;
  void hold_back() override;
  bool admit(const Extremes& extremes, Indices spared) override;
  bool restore() override;
  [[nodiscard]] double backlog() const override;
  [[nodiscard]] double noise() const override { return ledger_.noise(); }
  Verdict verify(double tolerance, double objective_error) override {
    return ledger_.verify(variables_, tolerance, objective_error);
  }
  [[nodiscard]] State state() const override;
  [[nodiscard]] std::span<const Variable> variables() const override { return variables_; }

 private:
  /// Variables frozen together, with all the non-zero values of that time.
  struct Generation {
    std::vector<Index> frozen;
    std::vector<std::pair<Index, double>> snapshot;
  };

  [[nodiscard]] bool in_reach(Index id, const Extremes& extremes) const;
  Extremes score_active();
  void freeze(const Extremes& extremes, Indices spared);
  template <class Visit>
  void for_each_change(const Generation& generation, const Visit& visit) const;
  void thaw(std::size_t first);
  void set_active(std::vector<Index> ids);
  void queue_step(Index id, double step);
  void flush_steps(Indices ids, Indices rows);
  [[nodiscard]] std::vector<Index> rows_of(Indices ids) const;

  const Problem* problem_;
  CachedKernel<T> kernel_;
  ErrorLedger ledger_;
  std::vector<Variable> variables_;
  std::vector<Index> active_;
  std::vector<Index> active_rows_;
  std::vector<Generation> generations_;  // those that wait come first, the next to enter last
  std::size_t waiting_ = 0;
  std::vector<Index> step_rows_;
  std::vector<double> steps_;
  std::vector<double> sums_;
  std::vector<double> gains_;    // of the active variables, as of the last survey
  std::vector<double> savings_;  // their costs, negated
  double values_used_ = 1;
};

}  // namespace pyoptim::smo
