// A Cholesky factor from which variables can be dropped.
#pragma once

#include <span>
#include <vector>

#include "base/team.hpp"

namespace pyoptim {

class Cholesky {
 public:
  /// Factors a symmetric `size` x `size` matrix. False if it is not positive definite.
  bool factor(std::vector<double> matrix, Index size, const Team& team);

  /// Overwrites b with the solution of A x = b.
  void solve(std::span<double> b) const;

  /// Becomes the factor of the matrix without that row and column, in O(size^2).
  void remove(Index position);

 private:
  std::vector<double> lower_;  // by columns
  Index size_ = 0;
  Index stride_ = 0;
};

}  // namespace pyoptim
