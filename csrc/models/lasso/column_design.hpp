// A design that reads the columns themselves, and holds the residual.
#pragma once

#include "models/lasso/design.hpp"

namespace pyoptim::lasso {

class ColumnDesign final : public Design {
 public:
  /// `weights` is empty for ones.
  ColumnDesign(const Columns& columns, const Columns& targets, std::vector<double> weights,
               bool intercept, const Team& team);

  ColumnFrame select(Index target) override;
  double move_to(Indices set, std::span<const double> x) override;
  void slopes(Indices features, std::span<double> out) override;
  Table products(Indices set, Index first, bool rough) override;

  Drift drift() override;
  [[nodiscard]] Costs costs(Indices set, Index known) const override;
  [[nodiscard]] Index cheap_growth(Index size) const override;
  coordinate::Effort descend(Indices set, std::span<const coordinate::Term> terms,
                             std::span<double> x, const coordinate::Budget& budget) override;
  [[nodiscard]] bool gains_by_roughness() const override { return columns_->rows() >= 500; }

  /// As of the last `move_to`, for every row, with weight or without.
  [[nodiscard]] std::span<const double> residual() const { return residual_; }

 private:
  /// What one pass over X gives: the profile, and the first target's slopes at zero weights.
  struct FirstPass {
    FirstPass(const Columns& columns, const Columns& targets, const RowWeights& weights,
              bool intercept, const Team& team);
    Profile profile;
    std::vector<double> slopes;
  };
  ColumnDesign(FirstPass pass, const Columns& columns, const Columns& targets,
               std::vector<double>& weights, Team team);

  [[nodiscard]] std::vector<ColumnFrame> seen_frames(Indices set) const;
  [[nodiscard]] double stored_in(Indices set) const;

  const Columns* columns_;
  const Columns* targets_;
  std::vector<double> own_weights_;
  RowWeights weights_;
  Team team_;
  std::vector<double> first_slopes_;
  bool at_first_point_ = false;
  bool backwards_ = false;
  Index target_ = 0;
  double target_shift_ = 0;
  std::vector<double> residual_;
  /// The residual times the weights.
  std::vector<double> row_slopes_;
  std::vector<double> earlier_residual_;
};

}  // namespace pyoptim::lasso
