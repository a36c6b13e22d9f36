// From a fit's options to each variable's penalty, and from variables to a model.
#pragma once

#include "models/linear/course.hpp"
#include "models/linear/shards.hpp"

namespace pyoptim::linear {

/// Refuses options that are invalid, or that do not go together.
void check_options(const LinearOptions& options, Index classes, Index columns);

/// How the solvers' variables stand for a model: columns are centred if the intercept is free, and
/// their penalties are scaled.
class Coordinates {
 public:
  /// `unpenalised` says that some C is infinite.
  Coordinates(Shards& shards, const LinearOptions& options, const Extent& extent,
              double total_weight, bool unpenalised);

  [[nodiscard]] const Point& centre() const { return centre_; }

  /// `strength` multiplies every penalty.
  [[nodiscard]] Problem problem(RowSum& sum, double strength) const;

  /// From the model's output `first` on.
  [[nodiscard]] Point variables_of(const LinearModel& model, Index first,
                                   const ModelShape& shape) const;
  [[nodiscard]] LinearModel model_of(const Point& x, const ModelShape& shape) const;

 private:
  /// What multiplies a slot's penalty, and what multiplies its weight inside the penalty.
  [[nodiscard]] std::pair<double, double> weighting_of(Index slot, const ModelShape& shape) const;
  /// Whether a column says nothing that a free intercept does not.
  [[nodiscard]] bool redundant(Index slot) const {
    return !centre_.empty() && slot < std::ssize(spreads_) && spreads_[slot] == 0;
  }

  const LinearOptions* options_;
  Point centre_;
  /// Empty unless they are needed, and zero for a constant column.
  Point spreads_;
};

}  // namespace pyoptim::linear
