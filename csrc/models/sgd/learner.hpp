// One problem of an SGD fit: its weights, its schedule and its stopping rule.
#pragma once

#include "base/monitor.hpp"
#include "models/sgd/plan.hpp"

namespace pyoptim {

/// Learners train side by side, so each has cache lines of its own.
class alignas(64) Learner {
 public:
  /// `examples` gives the held-out rows no weight; `data` has their true weights.
  Learner(Index problem, const Examples& examples, const SgdData& data, const SgdOptions& options,
          const StepPlan& plan, const SgdState& state);

  /// Steps on `order[begin .. end)`, which is the `chunk`th part of this epoch.
  void train(Indices order, Index begin, Index end, Index chunk);
  /// Takes in the half of an epoch that a twin has run. Both move to the mean of their weights.
  void absorb(Learner& twin);
  /// Takes over the leader's schedule.
  void follow(const Learner& leader);
  /// Applies the stopping rule.
  Progress end_epoch();
  [[nodiscard]] bool active() const { return !status_; }
  void stop(Status status) { status_ = status_.value_or(status); }

  /// Appends this problem to the fit. Refuses one that has diverged.
  void finish(SgdFit& fit, const Team& team);

 private:
  [[nodiscard]] double penalty_of(const Point& x) const;
  [[nodiscard]] double held_out_score(const Point& x) const;
  [[nodiscard]] Evaluation objective_at(const Point& x, const Team& team) const;
  [[nodiscard]] double stable_step(const Team& team) const;
  [[nodiscard]] bool has_blown_up(double value, const Team& team) const;
  [[noreturn]] void refuse_divergence(const Team& team) const;
  void note_stall();

  Index problem_;
  const SgdData* data_;
  const SgdOptions* options_;
  Regularizer regularizer_;
  Point start_;
  StochasticLoop loop_;
  Assessment aside_;
  StepRule rule_;
  double first_step_;
  Index steps_;
  Index rows_seen_;
  Point earlier_mean_;
  Index earlier_averaged_ = 0;
  std::optional<Index> averaging_since_;

  double loss_sum_ = 0;
  Index loss_count_ = 0;
  Index epochs_ = 0;
  double best_ = infinity;
  double least_scale_ = 1;
  Index stalls_ = 0;
  std::optional<Status> status_;
  History history_;
  Progress latest_;
};

}  // namespace pyoptim
