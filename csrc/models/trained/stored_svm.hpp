// What a kernel SVM keeps, whether it was trained or loaded.
#pragma once

#include <vector>

#include "pyoptim/libsvm_file.hpp"
#include "pyoptim/train.hpp"

namespace pyoptim::trained {

/// A machine with its support vectors, which are dense rows in `values` unless `sparse`.
struct StoredSvm {
  LoadedLibsvmModel machine;
  bool sparse = true;
  RowKernel own_kernel;
  double tolerance = SmoOptions().tolerance;
};

Model svm_model(Index features, std::vector<double> labels, StoredSvm stored);

}  // namespace pyoptim::trained
