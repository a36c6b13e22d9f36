// Data laid out so that each of its rows, or each of its columns, lies in one run.
#pragma once

#include <memory>

#include "base/team.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// The rows of `view` are the lines. Dense ones have no gaps, and sparse ones rise strictly.
struct Lines {
  MatrixView view;
  /// Null if the view is of the caller's own data.
  std::shared_ptr<void> storage;
};

/// They refuse malformed sparse data, but do not look for NaN. They copy the data, in their own
/// precision, only if they are not stored that way already.
Lines lines_by_rows(const DataView& data, const Team& team);
Lines lines_by_columns(DataView data, const Team& team);

}  // namespace pyoptim
