// Picks the shortest among the weights that give the same fit.
#pragma once

#include "models/least_squares/column_factor.hpp"

namespace pyoptim::least_squares {

/// Lengths are in the caller's units. The design must outlive it.
class Shortener {
 public:
  Shortener(const Design& design, const ColumnFactor& factor, const Team& team);

  /// Takes weights that are zero on the dependent columns, and moves a part to those.
  void shorten(std::span<double> weights) const;

 private:
  const Design* design_;
  /// The independent columns that some dependent one draws on, then the dependent ones.
  std::vector<Index> columns_;
  Index tied_ = 0;
  ShortestSolver solver_;
};

}  // namespace pyoptim::least_squares
