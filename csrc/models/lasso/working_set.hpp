// The columns that the Lasso is being solved on, and the choice of how.
#pragma once

#include "base/buffer.hpp"
#include "models/lasso/design.hpp"
#include "solvers/coordinate/gram_solver.hpp"

namespace pyoptim::lasso {

/// A member keeps its slot for as long as it stays, so its products and its place in the Cholesky
/// factor last from one round, and one alpha, to the next.
class WorkingSet {
 public:
  WorkingSet(Design& design, const Team& team);

  // One entry for each slot.
  std::vector<Index> features;
  std::vector<double> x;
  std::vector<double> slopes;
  std::vector<coordinate::Term> terms;
  /// Where the path was heading, as a step from x. The next solve may start there.
  std::vector<double> heading;

  [[nodiscard]] Index size() const { return std::ssize(features); }
  /// Negative for a column that is not a member.
  [[nodiscard]] Index slot_of(Index feature) const { return slots_[feature]; }

  /// Puts a column into a slot whose weight is zero, or at `size()` into a new one.
  void place(Index slot, Index feature, double value, double slope, const coordinate::Term& term);

  /// Improves x from the design's last `move_to`, to the terms' tolerances if the budget allows.
  /// Members without a penalty are then taken on to `finest` times their lengths.
  coordinate::Effort solve(const coordinate::Budget& budget, double finest);

  [[nodiscard]] bool solved_roughly() const { return rough_ && by_products_; }
  /// From now on, products are in float64.
  void demand_exactness();

 private:
  /// The slots that have their products, and then the others.
  struct Order {
    std::vector<Index> slots;
    std::vector<Index> features;
    Index known = 0;
  };
  [[nodiscard]] Order order() const;
  [[nodiscard]] bool products_pay(const Costs& costs) const;
  void complete_products(const Order& order);
  void make_room();
  coordinate::Effort solve_by_columns(const coordinate::Budget& budget, double finest);
  [[nodiscard]] bool unpenalised(Index slot) const;
  [[nodiscard]] double length(Index slot) const;

  Design* design_;
  const Team* team_;
  std::vector<std::int32_t> slots_;
  std::vector<bool> has_products_;
  Buffer<double> products_;
  Index stride_ = 0;
  Index filled_ = 0;
  bool rough_;
  bool by_products_ = false;
  /// The cycles that column updates have taken since products were last chosen.
  double spent_ = 0;
  coordinate::GramSolver solver_;
};

}  // namespace pyoptim::lasso
