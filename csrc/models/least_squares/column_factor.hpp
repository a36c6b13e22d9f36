// A triangular factor of the design's columns, and how the dependent ones follow from the rest.
#pragma once

#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {

struct ColumnFactor {
  Echelon echelon;
  /// Column k holds the weights on the independent columns that give the kth dependent one.
  Table combinations;
  bool by_qr = false;
};

/// By Cholesky on the Gram matrix where the data bear that out, and otherwise by QR.
ColumnFactor factor_columns(const Problem& problem, const Team& team);

}  // namespace pyoptim::least_squares
