// Tells when coordinate descent is following a quadratic program down for ever.
#pragma once

#include "objective/problem.hpp"

namespace pyoptim {

/// Every axis may have a minimum while the program has none. The iterates then settle on a ray d
/// that no bound stops, with Qd = 0 and c'd < 0, which proves it.
class RayWatch {
 public:
  /// It sees nothing in any other kind of problem.
  explicit RayWatch(const Problem& problem)
      : program_(dynamic_cast<const QuadraticProblem*>(&problem)) {}

  /// Call it after each sweep. It costs a product with Q each time that their number doubles.
  bool falls_for_ever(const Point& x);

 private:
  [[nodiscard]] bool is_ray(Point direction) const;

  const QuadraticProblem* program_;
  Point earlier_;
  Index sweeps_ = 0;
  Index next_look_ = 16;
};

}  // namespace pyoptim
