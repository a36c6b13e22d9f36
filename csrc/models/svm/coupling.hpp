// Class probabilities from those of the pairs.
#pragma once

#include <span>
#include <vector>

#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

/// The second method of Wu, Lin and Weng (2004): with r_ij the probability of i against j, it
/// minimises the sum of (r_ji p_i - r_ij p_j)^2 over p that sum to 1. It clips and stops where
/// LIBSVM does, so that a model file means the same to both. A class that had no weight gets 0.
class Coupling {
 public:
  explicit Coupling(const SvmCoefficients& model);

  void couple(const double* decision_values, std::span<double> probabilities);

 private:
  const SvmCoefficients* model_;
  std::vector<Index> order_;  // of the classes that had weight
  std::vector<double> form_;  // the matrix Q of that sum, p'Qp
};

}  // namespace pyoptim::svm
