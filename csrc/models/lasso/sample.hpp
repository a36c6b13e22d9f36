// The caller's rows, checked, and the designs that they give: of all of them, and of each fold.
#pragma once

#include <functional>
#include <memory>

#include "models/lasso/row_summary.hpp"

namespace pyoptim::lasso {

struct Fold {
  std::unique_ptr<Design> design;
  /// The error on the test rows of the model at which the design stands.
  std::function<double(const SparseModel&)> error_of;
};

/// What a search asks of the data. Several threads may ask for folds at once.
class Folds {
 public:
  Folds() = default;
  Folds(const Folds&) = delete;
  Folds& operator=(const Folds&) = delete;
  virtual ~Folds() = default;

  [[nodiscard]] virtual Index count() const = 0;
  [[nodiscard]] virtual Fold fold(Index number, const Team& team) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Design> whole(const Team& team) const = 0;
};

/// Tall data are read once, into summaries. Wide data are read by columns, as they are needed.
class Sample final : public Folds {
 public:
  /// `solves` is the number of alphas or targets to come. Only a search has a `plan`.
  Sample(const LassoData& data, const LassoOptions& options, Index solves, const LassoPlan* plan,
         const Team& team);

  [[nodiscard]] Index count() const override { return folds_; }
  [[nodiscard]] Fold fold(Index number, const Team& team) const override;
  [[nodiscard]] std::unique_ptr<Design> whole(const Team& team) const override;

 private:
  void check_plan() const;
  [[nodiscard]] bool tests_partition_the_rows() const;
  [[nodiscard]] Interval run_of(Index fold) const;
  /// Zero outside the fold's training rows, or outside its test rows.
  [[nodiscard]] std::vector<double> weights_in(Index fold, bool test) const;
  [[nodiscard]] RowSummary summary_under(std::span<const double> weights, const Team& team) const;
  void check_columns(const Design& design, const Team& team) const;

  LassoData data_;
  const LassoOptions* options_;
  std::span<const LassoSplit> splits_;
  Index rows_;
  Index folds_ = 0;
  /// The largest is 1. Empty for ones.
  std::vector<double> weights_;
  bool by_summaries_;
  std::unique_ptr<Columns> columns_;
  std::unique_ptr<Columns> targets_;
  /// Of each fold's test rows, if the other folds' are its training rows.
  std::vector<RowSummary> parts_;
};

}  // namespace pyoptim::lasso
