// The search for the bottom of a line.
#pragma once

#include <functional>

#include "objective/loss_sum.hpp"

namespace pyoptim {

/// An L2 penalty along a line, by its derivatives at step 0.
struct RidgeLine {
  double slope = 0;
  double curvature = 0;

  [[nodiscard]] double rise(double step) const { return step * (slope + (step * curvature / 2)); }
  [[nodiscard]] LinePoint added_to(const LinePoint& loss, double step) const {
    return {loss.slope + slope + (step * curvature), loss.curvature + curvature};
  }
};

/// A step at which the slope is at most `enough` in size, by Newton's rule inside a bracket. It
/// tries 1 first. `first_slope`, at step 0, must be negative.
double find_level(const std::function<LinePoint(double)>& look, double first_slope, double enough);

}  // namespace pyoptim
