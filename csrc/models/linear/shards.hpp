// The rows of a fit, wherever they are.
//
// As with LossSum, the replies add up over sets of rows, so rows that are spread over machines are
// a LocalShard on each, behind a Shards that sends every call to all of them.
#pragma once

#include <memory>

#include "linalg/rows.hpp"
#include "objective/loss_sum.hpp"
#include "pyoptim/linear.hpp"

namespace pyoptim::linear {

/// A row's weight here includes that of its class.
struct Census {
  /// Of each class, or for regression one entry.
  Point weights;
  /// The weighted sum of the targets, for regression.
  double targets = 0;
  /// Those whose weight is not zero.
  double rows = 0;
};

/// One problem over the rows.
struct Posing {
  Loss loss;
  Index outputs = 1;
  /// For each class, the target that stands for it, and what multiplies its rows' sample weights.
  /// Regression has no targets and one factor.
  Point class_targets;
  Point class_factors;
  bool intercept = false;
  Point centre;
  /// Over which kinks are first rounded off.
  double band = 1;
};

class Shards {
 public:
  Shards() = default;
  Shards(const Shards&) = delete;
  Shards& operator=(const Shards&) = delete;
  virtual ~Shards() = default;

  virtual Census census() = 0;
  /// The weighted sum of each column. It may be estimated from a sample.
  virtual Point column_sums() = 0;
  /// The weighted sums of x - centre for each column, and after them those of its square.
  virtual Point deviations(const Point& centre) = 0;
  /// The weighted sum of |target - centre|.
  virtual double target_deviation(double centre) = 0;
  /// The problems of a fit are posed one at a time, unless `local`.
  virtual std::unique_ptr<RowSum> pose(const Posing& posing, const Team& team) = 0;
  [[nodiscard]] virtual bool local() const { return false; }
};

/// Refuses targets and weights that do not suit the rows. It does not use `data.matrix`.
class LocalShard final : public Shards {
 public:
  LocalShard(const Rows& rows, const LinearData& data, const Team& team);

  Census census() override;
  Point column_sums() override;
  Point deviations(const Point& centre) override;
  double target_deviation(double centre) override;
  std::unique_ptr<RowSum> pose(const Posing& posing, const Team& team) override;
  [[nodiscard]] bool local() const override { return true; }

 private:
  [[nodiscard]] Index class_of(Index row) const {
    return data_.classes > 0 ? static_cast<Index>(data_.targets[row]) : 0;
  }
  [[nodiscard]] double sample_weight(Index row) const {
    return data_.weights.empty() ? 1 : data_.weights[row];
  }
  [[nodiscard]] double weight(Index row) const {
    return sample_weight(row) *
           (data_.class_weights.empty() ? 1 : data_.class_weights[class_of(row)]);
  }

  const Rows* rows_;
  LinearData data_;
  const Team* team_;
};

}  // namespace pyoptim::linear
