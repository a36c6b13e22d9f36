// Partial selection of the worst violators.
#pragma once

#include <span>
#include <vector>

#include "base/arithmetic.hpp"

namespace pyoptim::smo {

/// Merges into the ascending `chosen` the positions of at most `wanted` of the largest finite
/// scores, the very largest among them. It takes one pass, past a threshold read off a sample, and
/// so may find somewhat fewer.
void select_largest(std::span<const double> scores, Index wanted, std::vector<Index>& chosen);

}  // namespace pyoptim::smo
