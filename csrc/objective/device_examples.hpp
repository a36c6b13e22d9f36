// Examples that are held on a GPU.
#pragma once

#include <memory>

#include "objective/examples.hpp"
#include "objective/loss_sum.hpp"

namespace pyoptim {

/// It must outlive whatever is made from it.
class DeviceExamples {
 public:
  DeviceExamples() = default;
  DeviceExamples(const DeviceExamples&) = delete;
  DeviceExamples& operator=(const DeviceExamples&) = delete;
  virtual ~DeviceExamples() = default;

  /// The mean over the rows of weight * loss, and its gradient.
  virtual Evaluation mean_loss(const Point& x) = 0;
  /// Its Hessian times a vector, if the loss had that curvature everywhere.
  virtual Point curvature_times(double curvature, const Point& direction) = 0;
  /// That mean along lines, for a smooth loss.
  virtual std::unique_ptr<LineSum> line_sum() = 0;
};

/// Copies dense examples to the card. It is defined under cuda/.
std::unique_ptr<DeviceExamples> cuda_examples(const Examples& examples, const Team& team);

}  // namespace pyoptim
