// From the machines of the pairs to one fitted model.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "models/svm/sigmoid.hpp"
#include "models/svm/training_set.hpp"

namespace pyoptim::svm {

/// What is kept of one machine.
struct PairFit {
  std::vector<std::pair<Index, double>> support;  ///< kernel rows and their coefficients
  double intercept = 0;
  Sigmoid sigmoid;
  Summary summary;
};

SvmFit assemble(const SvmOptions& options, const TrainingSet& set, std::span<const PairFit> pairs);

}  // namespace pyoptim::svm
