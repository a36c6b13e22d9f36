// A Cholesky factor to which variables can be added, and from which they can be dropped.
#pragma once

#include <functional>
#include <span>

#include "base/buffer.hpp"
#include "base/team.hpp"
#include "linalg/table.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

class Cholesky {
 public:
  /// Writes a column of the matrix from row `first` to its end. Several threads call it at once.
  using ColumnSource = std::function<void(Index column, Index first, double* out)>;

  [[nodiscard]] Index size() const { return size_; }
  void clear() { size_ = 0; }

  /// Factors a symmetric `size` x `size` matrix, of which it reads each column from the diagonal
  /// down. False if it is not positive definite.
  bool factor(std::span<const double> matrix, Index size, const Team& team);

  /// Becomes the factor of the matrix with `count` more rows and columns. If that is not positive
  /// definite, it stays as it was and returns false.
  bool append(Index count, const ColumnSource& source, const Team& team);

  /// Becomes the factor of the matrix without that row and column, in O(size^2).
  void remove(Index position);

  /// Overwrites b with the solution of A x = b.
  void solve(std::span<double> b) const;

  /// L, where A = LL'.
  [[nodiscard]] Table lower() const;

 private:
  [[nodiscard]] double* column(Index j) const { return &lower_[j * stride_]; }
  void reserve(Index size);
  [[nodiscard]] bool eliminate(Index first, Index last, Index begin, Index end) const;
  void eliminate_below(Index first, Index last, Index total, const Team& team) const;

  const simd::Routines<double>* simd_ = &simd::routines<double>();
  Buffer<double> lower_;  // by columns
  Index size_ = 0;
  Index stride_ = 0;
};

}  // namespace pyoptim
