// All dot products among long vectors that are read a piece at a time.
#pragma once

#include <functional>

#include "base/team.hpp"
#include "linalg/table.hpp"

namespace pyoptim {

/// Writes a block of a matrix by rows, without gaps. Several threads call it at once.
using BlockSource = std::function<void(Interval rows, Interval columns, double* out)>;

using FloatBlockSource = std::function<void(Interval rows, Interval columns, float* out)>;

/// A'A. The source is asked for a few whole rows at a time.
Table gram_of_columns(Index rows, Index columns, const BlockSource& source, const Team& team);
/// The same at twice the speed: sums of a few hundred products are made in float32, and totalled
/// in float64. Entry (i, j) is then right to about 1e-6 times the lengths of columns i and j.
Table gram_of_columns(Index rows, Index columns, const FloatBlockSource& source, const Team& team);
/// AA'
Table gram_of_rows(Index rows, Index columns, const BlockSource& source, const Team& team);
/// The columns of AA' from `first` on, with products in T. Of their last rows, which make a
/// square, only the part on and above the diagonal is meaningful.
template <class T>
Table later_products(Index rows, Index columns, Index first,
                     const std::function<void(Interval, Interval, T*)>& source, const Team& team);

/// Copies the part above the diagonal to the part below.
void mirror_upper(Table& square);
/// Copies the part below the diagonal to the part above.
void mirror_lower(Table& square);

}  // namespace pyoptim
