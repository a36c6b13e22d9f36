// A penalised quadratic that is known by the columns X of a working set and row weights h:
//
//   minimise  u'p + p' diag(h) p / 2 + sum_j term_j(x_j),  where p = X (x - x0) + b.
//
// u holds the slope of each row's loss at x0, and b is the move of a free intercept, or 0. A
// coordinate step reads one column. Every few sweeps, Anderson extrapolation jumps ahead.
#pragma once

#include <span>

#include "linalg/columns.hpp"
#include "solvers/coordinate/term.hpp"

namespace pyoptim::coordinate {

struct ColumnQuadratic {
  const Columns* columns;
  Indices set;
  RowWeights weights;
  /// One for each of the set: `columns->frame(j, weights)` if there is an intercept, and otherwise
  /// that frame's `uncentred(weights.total)`.
  std::span<const ColumnFrame> frames;
  bool intercept = false;
};

/// `terms` and `x` have an entry for each of the set. Takes x0, which must be within the bounds,
/// and u. Leaves the solution and u + h p, and writes b to `intercept_move` unless that is null.
/// Violations are those seen during the last sweep, while the variables were still moving.
Effort minimise_by_columns(const ColumnQuadratic& quadratic, std::span<const Term> terms,
                           std::span<double> x, std::span<double> row_slopes,
                           double* intercept_move, const Team& team, const Budget& budget = {});

}  // namespace pyoptim::coordinate
