// The search for the bottom of a line.
#pragma once

#include <functional>

#include "objective/loss_sum.hpp"

namespace pyoptim {

/// A step at which the slope is at most `enough` in size, by Newton's rule inside a bracket. It
/// tries 1 first. `first_slope`, at step 0, must be negative.
double find_level(const std::function<LinePoint(double)>& look, double first_slope, double enough);

}  // namespace pyoptim
