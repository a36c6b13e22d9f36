// Finds the extremes and the worst violators among some variables.
#pragma once

#include <span>
#include <vector>

#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

/// Up to `wanted` violators other than `excluded`, which is ascending.
struct Quota {
  Index wanted;
  Indices excluded;
};

class Surveyor {
 public:
  explicit Surveyor(const Geometry& geometry) : geometry_(geometry) {}

  /// Looks at the variables listed in `active`, which is ascending.
  Survey survey(std::span<const Variable> variables, Indices active, const Quota& quota);

 private:
  Extremes score(std::span<const Variable> variables, Indices active);

  Geometry geometry_;
  std::vector<double> gains_;
  std::vector<double> savings_;  // the costs, negated
};

}  // namespace pyoptim::smo
