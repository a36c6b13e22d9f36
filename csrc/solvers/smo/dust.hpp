// Finds the variables that only rounding keeps from a limit.
//
// The sums that SMO keeps drift by rounding, and one variable takes up the drift. If it is the only
// free one, it pins the level to one end of its range, and it may pass for a support vector.
#pragma once

#include <span>
#include <vector>

#include "solvers/smo/problem.hpp"

namespace pyoptim::smo {

struct Speck {
  Index id;
  double limit;
};

/// Those that `steps` steps from the start could have left short of a limit. Moving them all there
/// changes each sum by no more than its rounding, and by no more than `most`.
std::vector<Speck> find_dust(const Problem& problem, std::span<const Variable> variables,
                             Index steps, double most);

}  // namespace pyoptim::smo
