// The weights that a dual point stands for, kept up as its entries move one at a time.
//
// They are w = X'a / l2. A free intercept asks that the a_i sum to zero; it is the multiplier of
// that constraint in an augmented Lagrangian, so a step still reads one row.
#pragma once

#include "base/random.hpp"
#include "linalg/typed_rows.hpp"
#include "models/linear/course.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim::linear {

/// Whether the rows are local, all their weights have an L2 penalty, and a factor would be dear.
bool suits_dual_steps(const Problem& problem);

class DualWeights {
 public:
  /// Every a_i starts at zero. Only a free intercept is taken from `start`.
  DualWeights(const Problem& problem, const RowLosses& losses, const Point& start,
              std::uint64_t seed);

  /// How much a row's prediction rises with its own a_i. It is above zero.
  [[nodiscard]] double curvature(Index row) const {
    return (gain_ * norms_[row]) + intercept_gain_ + 1e-300;
  }

  /// Visits those variables in a random order. Each has a `row`. `step(position, variable,
  /// predict)` returns the change in its a_i, and may overwrite the positions that have been
  /// visited.
  template <class Variable, class Step>
  void visit(std::vector<Index>& positions, std::vector<Variable>& variables, const Step& step) {
    random_.shuffle(positions);
    with_typed(losses_->rows(),
               [&](const auto& rows) { visit_in_order(rows, positions, variables.data(), step); });
  }

  /// A bound on what the objective would gain if a free intercept made the a_i sum to zero, given
  /// the sum of the losses' curvatures.
  [[nodiscard]] double imbalance(double loss_curvature) const {
    return free_intercept_ ? total_ * total_ * ((1 / loss_curvature) + typical_curvature_) / 2 : 0;
  }

  /// Updates the multiplier.
  void end_sweep() { intercept_ += free_intercept_ ? intercept_gain_ * total_ : 0; }
  /// Replaces the running sum of the a_i, which gathers rounding.
  void set_total(double total) { total_ = total; }

  /// The point in the problem's variables, whose columns are centred even if these are not.
  [[nodiscard]] Point x() const;

 private:
  template <class View, class Variable, class Step>
  [[gnu::flatten]] void visit_in_order(const TypedRows<View> rows, Indices positions,
                                       Variable* variables, const Step& step) {
    const Index count = std::ssize(positions);
    const Frame* frame = frame_.gains.empty() && frame_.centre.empty() ? nullptr : &frame_;
    for (Index k = 0; k < count; ++k) {
      if (k % 256 == 0) losses_->team().poll();
      if (k + 12 < count) {
        __builtin_prefetch(&variables[positions[k + 12]]);
        rows.prefetch_place(variables[positions[k + 7]].row);
        rows.prefetch(variables[positions[k + 3]].row);
      }
      Variable& v = variables[positions[k]];
      const double change = step(
          positions[k], v, [&] { return rows.dot(v.row, weights_.data(), frame) + intercept_; });
      if (change == 0) continue;
      rows.add(v.row, gain_ * change, weights_.data(), frame);
      intercept_ += intercept_gain_ * change;
      total_ += change;
    }
  }

  void make_frame(const Problem& problem);

  const RowLosses* losses_;
  bool free_intercept_;
  Frame frame_;
  /// 1 / l2 if that is the same for all columns. Otherwise the frame has it.
  double gain_ = 1;
  double intercept_gain_ = 0;
  double typical_curvature_ = 0;
  Point norms_;
  Point weights_;
  double intercept_ = 0;
  double total_ = 0;
  Random random_;
};

}  // namespace pyoptim::linear
