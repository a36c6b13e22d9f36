// The rows that take part in a fit, grouped by class.
#pragma once

#include <span>
#include <vector>

#include "kernel/cached_kernel.hpp"

namespace pyoptim::svm {

struct TrainingSet {
  /// Checks the labels and weights, and leaves out rows of weight 0.
  TrainingSet(std::span<const Index> labels, Index classes, std::span<const double> row_weights);

  std::vector<Index> order;       ///< the caller's number of each row
  std::vector<double> weights;    ///< in that order
  std::vector<Segment> segments;  ///< one for each class
};

}  // namespace pyoptim::svm
