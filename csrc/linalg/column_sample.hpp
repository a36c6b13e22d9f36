// What the columns of a matrix look like, from a few of its rows.
#pragma once

#include <vector>

#include "base/arithmetic.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

struct SampledColumn {
  Index column;
  double median;
  double mean;
  double variance;
  Index nonzeros;
  Index off_median;
};

struct ColumnSample {
  Index rows = 0;
  /// In order. Columns that are zero throughout the sample are left out.
  std::vector<SampledColumn> columns;
};

/// Looks at up to 127 of `rows`, spread over all of them. Dense and sparse storage give the same.
ColumnSample sample_columns(const MatrixView& matrix, Indices rows);

/// The same for a matrix that is itself a sample: it looks at every row.
ColumnSample describe_columns(const MatrixView& sample);

}  // namespace pyoptim
