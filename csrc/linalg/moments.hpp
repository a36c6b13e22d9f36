// The means and variances of columns, in one pass.
#pragma once

#include "linalg/rows.hpp"
#include "pyoptim/moments.hpp"

namespace pyoptim {

/// Counts each row once, but leaves out those of weight zero. A constant column's variance is
/// exactly 0. Refuses a column whose squares overflow.
Moments column_moments(const Rows& rows, std::span<const double> weights, const Team& team);

/// Refuses a column that is not zero but whose squares are, so that it has no curvature to go by.
/// The message calls column j `names[j]`, if there are any.
void require_no_underflow(const Moments& moments, Indices names = {});

/// Takes in other rows, which are `share` of them all.
inline void merge_column(double& mean, double& variance, double share, double other_mean,
                         double other_variance) {
  const double gap = other_mean - mean;
  mean += share * gap;
  variance = ((1 - share) * (variance + (share * gap * gap))) + (share * other_variance);
}

/// Makes `total` the moments of both sets of rows.
void merge_into(Moments& total, const Moments& part);

}  // namespace pyoptim
