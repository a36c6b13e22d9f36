// The bookkeeping of a gradient store: which variables are active, and what the others have missed.
#pragma once

#include <vector>

#include "solvers/smo/error_ledger.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

/// Changes of value that some residuals have yet to take in.
struct Steps {
  std::vector<Index> ids;
  std::vector<Index> rows;
  std::vector<double> sizes;
};

/// A subclass does the kernel's arithmetic, and may keep the residuals elsewhere meanwhile.
template <class T>
class ShrinkingStore : public GradientStore<T> {
 public:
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

 protected:
  ShrinkingStore(const Problem& problem, ErrorLedger ledger);
  /// Works out the start's residuals. A subclass calls it once it is whole.
  void start();

  /// Subtracts K times the steps from the residuals of the active variables, or of frozen ones.
  virtual void update_active(const Steps& steps) = 0;
  virtual void update_frozen(Indices ids, const Steps& steps) = 0;
  virtual void active_changed() = 0;
  /// Brings the residuals of the active variables into variables().
  virtual void fetch_residuals() = 0;
  /// Whether an update of that many rows reads stored kernel rows.
  [[nodiscard]] virtual bool reads_rows(Index count) const = 0;

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] Indices active() const { return active_; }
  /// The active variables whose residuals shrink() reads.
  [[nodiscard]] std::vector<Index> sample() const;
  [[nodiscard]] double& residual(Index id) { return variables_[id].residual; }

 private:
  using Values = std::vector<std::pair<Index, double>>;

  /// Variables frozen together, with the former values of those that moved before the next froze.
  struct Generation {
    std::vector<Index> frozen;
    Values former;
  };

  [[nodiscard]] bool in_reach(Index id, const Extremes& extremes) const;
  void freeze(const Extremes& extremes, Indices spared);
  template <class Visit>
  [[nodiscard]] Values for_each_debt(std::size_t first, const Visit& visit) const;
  void thaw(std::size_t first);
  void set_active(std::vector<Index> ids);
  void add_step(Steps& steps, Index id, double size) const;
  bool record_update(Indices ids, const Steps& steps);

  const Problem* problem_;
  ErrorLedger ledger_;
  std::vector<Variable> variables_;
  std::vector<Index> active_;
  std::vector<Generation> generations_;
  std::vector<bool> noted_;  // whether the last generation has the variable's former value
  /// So many generations at the front are held back. The last of them enters next.
  std::size_t waiting_ = 0;
  Steps steps_;
  double values_used_ = 1;  // kernel values so far; from 1, since backlog() divides by it
};

}  // namespace pyoptim::smo
