// The sum of losses over rows that are in this process.
#pragma once

#include <memory>

#include "linalg/row_outputs.hpp"
#include "objective/row_terms.hpp"

namespace pyoptim {

/// Predictions are (row - centre) . w + b, and are kept, so that a line search reads no row.
class RowLosses final : public RowSum {
 public:
  /// `terms` has an entry for each of `members`. The centre is empty unless there is an intercept.
  RowLosses(Rows rows, std::vector<Index> members, RowTerms terms, bool intercept, Point centre,
            const Team& team);

  [[nodiscard]] ModelShape shape() const override { return shape_; }
  [[nodiscard]] Workload workload() const override { return workload_; }
  LossValue move_to(const Point& x) override;
  void aim(const Point& direction) override;
  LossValue leap(const Point& direction) override;
  LinePoint look(double step) override;
  LossValue settle(double step) override;
  Point hessian_times(const Point& direction) override;
  Point hessian_diagonal() override;
  Table hessian(Indices variables, const HessianEffort& effort) override;
  Audit audit(double share) override;
  LossValue round_off(double band) override;
  Point dual() override;
  RowLosses* local() override { return this; }

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] Indices members() const { return members_; }
  [[nodiscard]] const RowTerms& terms() const { return terms_; }
  [[nodiscard]] const Point& centre() const { return centre_; }
  [[nodiscard]] const Team& team() const { return *team_; }
  [[nodiscard]] Index count() const { return std::ssize(members_); }
  [[nodiscard]] const double* curvatures() const { return curvatures_; }
  [[nodiscard]] const double* predictions() const { return predictions_; }

  /// The predictions at x, which does not become the current point.
  void predict_at(const Point& x, std::span<double> out);
  /// The gradient, and from now on the Hessians, if each member had that slope and that curvature.
  Point gradient_for(const Point& slopes);
  void assume_curvatures(const Point& curvatures) { std::ranges::copy(curvatures, curvatures_); }
  /// Writes the members' first and second derivatives in one output, by row. Threads may call it at
  /// once if there are several outputs.
  void derivatives_in(Index output, Point& slopes, Point& curvatures);
  /// The dual point that has those multipliers.
  [[nodiscard]] Point dual_for(const Point& multipliers) const;
  /// Starts the rounding of kinks afresh, about these multipliers.
  void restart(std::span<const double> multipliers, double band);

  /// An estimate of this sum from a small share of its rows. Null if there are too few for that.
  [[nodiscard]] std::unique_ptr<RowLosses> sample_for_start() const;
  /// The sum over some columns, at the current point, in which the others must have no weight.
  [[nodiscard]] std::unique_ptr<RowLosses> with_columns(Indices columns) const;
  /// Moves to where such a sum stands.
  LossValue follow(const RowLosses& narrower);
  /// This sum at the current point, where it is `here`, with the losses of rows that lie further
  /// from a kink than `reach` times their last move continued as straight lines. Null if that would
  /// spare too few rows.
  [[nodiscard]] std::unique_ptr<RowLosses> near_kinks(const LossValue& here, double reach) const;

 private:
  struct Workspace {
    RowOutputs products;
    Point values;
    Point slopes;
    Point curvatures;
  };

  /// Runs `body(first, count, workspace, totals)` over batches of members, and adds up the totals.
  template <class Body>
  Point sum_batches(Index width, double cycles, const Body& body);
  /// Runs `prepare(first, count, workspace)` to set a batch's predictions, then sums the losses.
  template <class Prepare>
  LossValue evaluate(int reads, const Prepare& prepare);
  [[nodiscard]] double pass_cycles() const { return workload_.pass_cycles(shape_.outputs); }
  /// How many of the totals that `gather_slopes` adds to come before the intercepts.
  [[nodiscard]] Index scattered() const {
    return by_columns_ ? 0 : shape_.columns * shape_.outputs;
  }
  [[nodiscard]] Index slope_totals() const {
    return scattered() + shape_.outputs + RowOutputs::slack;
  }
  void load(const Point& x);
  void start_line(const Point& direction);
  void predict(Index first, Index count, Workspace& space, double* out,
               const double* wanted = nullptr) const;
  void along(double step, Index first, Index count, double* out) const;
  LossValue stay();
  void predict_changes(Index first, Index count, Workspace& space);
  void gather_slopes(Index first, Index count, Workspace& space, double* totals);
  [[nodiscard]] Point gradient_of(Point totals) const;
  [[nodiscard]] std::unique_ptr<RowLosses> subset(Indices positions, double factor) const;

  Rows rows_;
  std::vector<Index> members_;
  RowTerms terms_;
  ModelShape shape_;
  Point centre_;
  const Team* team_;
  Workload workload_;
  std::optional<ColumnOutputs> by_columns_;

  Buffer<double> storage_;
  double* predictions_;
  double* curvatures_;
  /// Where the line starts, how the predictions change along it, and where on it they are.
  double* origins_;
  double* changes_;
  double step_ = 0;
  /// The weights being multiplied, and what they add to every row.
  Point loaded_;
  Point offsets_;
  bool weightless_ = true;

  /// The rows that have been replaced by straight lines.
  struct {
    Point gradient;
    double value = 0;
    double slope = 0;
  } frozen_;
};

}  // namespace pyoptim
