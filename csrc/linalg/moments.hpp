// The means and variances of columns, in one pass.
#pragma once

#include "linalg/rows.hpp"
#include "pyoptim/moments.hpp"

namespace pyoptim {

/// Counts each row once, but leaves out those of weight zero. A constant column's variance is
/// exactly 0. Refuses a column whose squares overflow.
Moments column_moments(const Rows& rows, std::span<const double> weights, const Team& team);

/// Makes `total` the moments of both sets of rows.
void merge_into(Moments& total, const Moments& part);

}  // namespace pyoptim
