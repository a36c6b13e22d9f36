// Platt's map from a decision value to a probability.
#pragma once

#include <cmath>
#include <span>

namespace pyoptim::svm {

/// With a slope of 0, this offset marks a pair in which one class had no weight.
constexpr double certain_offset = 50;

struct Sigmoid {
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double operator()(double value) const {
    return 1 / (1 + std::exp((slope * value) + offset));
  }
};

/// The most likely sigmoid that never falls, for labels of +1 and -1. The labels are softened by
/// Platt's rule, which keeps it finite where the values separate them.
Sigmoid fit_sigmoid(std::span<const double> values, std::span<const double> labels,
                    std::span<const double> weights);

}  // namespace pyoptim::svm
