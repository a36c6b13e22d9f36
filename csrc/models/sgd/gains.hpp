// The step that the automatic schedule gives a column, from its moments.
#pragma once

#include "base/arithmetic.hpp"

namespace pyoptim {

struct GainRule {
  /// Of a typical row's weighted loss, and of the penalty.
  double curvature = 0;
  double ridge = 0;
  bool may_centre = false;

  /// A fifth of the rows must have a column with such a mean, so sparse steps stay cheap.
  [[nodiscard]] bool centres(double mean, double variance) const {
    return may_centre && 4 * mean * mean > variance;
  }

  /// The loss's curvature along the column.
  [[nodiscard]] double bend(double mean, double variance) const {
    const double offset = mean * mean;
    return curvature * (variance + (centres(mean, variance) ? 0 : offset));
  }

  [[nodiscard]] double gain(double column_bend) const {
    const double inverse = 1 / (column_bend + ridge);
    return inverse < infinity ? inverse : 0;
  }
};

}  // namespace pyoptim
