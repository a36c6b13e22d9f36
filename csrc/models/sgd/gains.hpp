// The step that the automatic schedule gives a column, from its moments.
#pragma once

#include "linalg/moments.hpp"
#include "linalg/vectors.hpp"

namespace pyoptim {

/// Over some columns, where a bend is the loss's curvature along one.
struct GainTotals {
  double bends = 0;
  /// Of bend * gain, which is a column's share of a typical row's curvature.
  double shares = 0;
  /// Of share * gain.
  double gained_shares = 0;
  double largest_gain = 0;

  void add(const GainTotals& other) {
    bends += other.bends;
    shares += other.shares;
    gained_shares += other.gained_shares;
    largest_gain = std::max(largest_gain, other.largest_gain);
  }
};

struct GainRule {
  /// Of a typical row's weighted loss, and of the penalty.
  double curvature = 0;
  double ridge = 0;
  bool may_centre = false;

  [[nodiscard]] double gain(double bend) const {
    const double inverse = 1 / (bend + ridge);
    return inverse < infinity ? inverse : 0;
  }

  /// A fifth of the rows must have a column with such a mean, so sparse steps stay cheap.
  [[nodiscard]] bool centres(double mean, double variance) const {
    return may_centre && 4 * mean * mean > variance;
  }

  [[nodiscard]] std::vector<Index> centred(const Moments& columns) const;

  /// Writes a gain for each of that many columns.
  GainTotals fill(const double* means, const double* variances, std::span<double> gains) const;
};

}  // namespace pyoptim
