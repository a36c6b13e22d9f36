// What least squares needs to know of some rows, however many they are.
#pragma once

#include <memory>

#include "models/lasso/design.hpp"
#include "pyoptim/lasso.hpp"

namespace pyoptim::lasso {

/// Of the matrix [X Y]. Products are about the means, so merging loses no digits to an offset.
struct RowSummary {
  Index features = 0;
  double weight = 0;
  std::vector<double> means;
  /// Square, or only its diagonal as one column, which is too little for a design or an error.
  Table products;

  [[nodiscard]] ColumnFrame frame(Index j) const;
  [[nodiscard]] Profile profile(bool intercept) const;

  /// Becomes the summary of both sets of rows. Either may be empty.
  void merge(const RowSummary& other);

  /// The weighted mean squared error of a model of the first target.
  [[nodiscard]] double error_of(const SparseModel& model) const;
};

/// Of the rows that have weight, in one pass and without a copy. X is dense.
RowSummary summarise_dense(const DataView& matrix, std::span<const double> targets,
                           std::span<const double> weights, const Team& team);
RowSummary summarise(const Columns& columns, const Columns& targets,
                     std::span<const double> weights, const Team& team);

std::unique_ptr<Design> design_of(RowSummary summary, bool intercept);

}  // namespace pyoptim::lasso
