// The columns that very wide sparse rows do not have. Only the penalty moves their
// weights, so they are set aside while the rest train.
#pragma once

#include "linalg/present_columns.hpp"
#include "models/sgd/plan.hpp"

namespace pyoptim {

class AbsentColumns {
 public:
  static bool repaid(const Rows& rows, const SgdOptions& options, const SgdState& state);

  /// Leaves the state with the present columns alone. Any that it lists count as present.
  AbsentColumns(const Rows& rows, Index problems, SgdState& state, const SgdOptions& options,
                const Team& team);

  [[nodiscard]] const Rows& present_rows() const { return present_.rows(); }
  [[nodiscard]] Indices present_columns() const { return present_.columns(); }
  [[nodiscard]] Index width() const { return present_.width(); }

  /// Counts zeros into their moments, up to that many rows.
  GainTotals count_to(double rows, const GainRule& rule);
  /// Applies the penalty of `count` steps from step t. Returns what each problem's weights then add
  /// to its objective, and their KKT violation.
  std::vector<Assessment> pay(const StepPlan& plan, Index t, Index count);
  /// Puts them back among the others.
  void restore(SgdState& state);

 private:
  [[nodiscard]] Index stride() const {
    return width() + static_cast<Index>(options_->fit_intercept);
  }
  /// Calls `visit` with each of the weights that the narrow problems have, in their order.
  template <class Visit>
  void for_present(const Visit& visit);

  const SgdOptions* options_;
  const Team* team_;
  Index problems_;
  PresentColumns present_;
  bool any_weight_;
  /// It has zeros for the present columns.
  Point weights_;
  /// The same. They are empty if the state listed its columns.
  Moments moments_;
};

}  // namespace pyoptim
