#pragma once

#include "linalg/gram_matrix.hpp"

namespace pyoptim {

/// Consecutive rows of the kernel matrix, such as one class.
using Segment = Interval;

}  // namespace pyoptim
