// Finds the columns whose slopes come near their L1 penalties, reading as few as it can.
#pragma once

#include "models/lasso/penalties.hpp"
#include "models/lasso/working_set.hpp"

namespace pyoptim::lasso {

struct Outsider {
  Index feature;
  double slope;
};

/// It keeps a bound on the size of every slope. When the residual drifts by e, no slope moves by
/// more than |e| times its column's length, so a column far below its penalty is seldom read.
class Screen {
 public:
  Screen(Design& design, const Penalties& penalties);

  /// At the design's residual, returns every column outside the set whose slope is beyond its L1
  /// penalty at this alpha. It writes the members' slopes too, unless it is to `keep` them.
  const std::vector<Outsider>& scan(double alpha, WorkingSet& members, bool keep);

  [[nodiscard]] double length(Index j) const { return lengths_[j]; }

 private:
  [[nodiscard]] double unit(Index j) const { return units_[units_.size() > 1 ? j : 0]; }

  Design* design_;
  std::vector<double> lengths_;
  /// The L1 penalties at an alpha of 1, or one for all.
  std::vector<double> units_;
  std::vector<double> bounds_;
  Buffer<Index> unsure_;
  Buffer<double> slopes_;
  std::vector<Outsider> found_;
};

}  // namespace pyoptim::lasso
