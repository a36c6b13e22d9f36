// Weighted dot products among some of a matrix's columns, each less its frame's mean.
#pragma once

#include "linalg/columns.hpp"

namespace pyoptim {

struct ColumnChoice {
  const Columns* columns;
  Indices set;
  /// One for each of the set.
  std::span<const ColumnFrame> frames;
};

/// The products of each of the set with those from `first` on, laid out as by `later_products`.
/// If they may be `rough`, float32 is used where that is quicker.
Table column_products(const ColumnChoice& choice, Index first, const RowWeights& weights,
                      bool rough, const Team& team);

/// About what that takes, given the number of entries stored in the set.
double column_product_cycles(Index rows, Index size, Index first, double stored);

}  // namespace pyoptim
