// Rows with their targets and weights, and the sum of their losses.
#pragma once

#include <optional>

#include "linalg/rows.hpp"
#include "pyoptim/objective.hpp"

namespace pyoptim {

struct Examples {
  const Rows* rows = nullptr;
  Loss loss;
  std::span<const double> targets;
  std::span<const double> weights;  ///< empty for ones
  /// If set, the targets are classes: this one counts as +1, and the others as -1.
  std::optional<double> positive_class = std::nullopt;
  /// Multiply the weights of the rows whose target is, and is not, above zero.
  double positive_weight = 1;
  double negative_weight = 1;

  [[nodiscard]] double target(Index row) const {
    if (!positive_class) return targets[row];
    return (2 * static_cast<double>(targets[row] == *positive_class)) - 1;
  }

  [[nodiscard]] double weight(Index row) const {
    const double own = weights.empty() ? 1 : weights[row];
    if (positive_weight == negative_weight) return own * positive_weight;
    return own * (target(row) > 0 ? positive_weight : negative_weight);
  }

  /// Writes both for each of those rows.
  void gather(Indices chosen, double* their_targets, double* their_weights) const;
};

/// Refuses targets, weights and widths that do not suit the rows or the loss.
void check_examples(const Examples& examples);

/// The rows whose weight is above zero, in the order that is quickest to read.
std::vector<Index> weighted_rows(const Examples& examples);

/// The largest curvature that one row's loss can have in a frame. `intercept_gain` is 0 without
/// one.
double steepest_row(const Examples& examples, const Frame& frame, double intercept_gain,
                    const Team& team);

struct Evaluation {
  double value = 0;
  Point gradient;
};

/// The sum of weight * loss over `members`, divided by `count`, and its gradient, from one read of
/// those rows. An entry of x after the last column is an intercept.
Evaluation mean_loss(const Examples& examples, Indices members, std::span<const double> x,
                     double count, const Team& team);

}  // namespace pyoptim
