// Factorisations that pivot and stop at the rank. Eigen's pivoted ones neither stop early, share
// their work among threads nor see an interrupt, and its LDLT does not reveal a rank.
#pragma once

#include "linalg/triangular.hpp"
#include "linalg/vectors.hpp"

namespace pyoptim {

/// R'R is close to A'A with its columns taken in `order`. R has a row for each independent column.
struct Echelon {
  Table upper;
  std::vector<Index> order;

  [[nodiscard]] Index rank() const { return upper.rows; }
  void swap_columns(Index first, Index second);
};

/// From A'A. Column j is a pivot only while its squared distance from the span of the earlier ones
/// exceeds `floors[j]`, which is positive.
Echelon pivoted_cholesky(const Table& gram, std::span<const double> floors, const Team& team);

/// From A, whose column j is uncertain by a length of `noise[j]`. It stops at the first column
/// that so much change could make dependent.
Echelon pivoted_qr(Table matrix, std::span<const double> noise, const Team& team);

/// Whether the column at `place` lies further from the span of the first `count`, which form a
/// triangle, than the noise of all of them could explain.
bool stands_out(const Echelon& work, Index count, Index place, std::span<const double> noise);

/// Column k holds the weights on the independent columns that give the kth dependent one.
Table dependent_shares(const Echelon& factor, const Team& team);

/// Estimates, from above, the least singular value of the independent columns at unit length.
double least_singular_value(const Echelon& factor);

/// Zeros `count - 1` entries below (k, k) by a reflection, which the later columns undergo too.
Reflection eliminate_below(Table& matrix, Index k, Index count, const Team& team);

/// Moves the column at `place` behind the other `count - 1` first ones, which stay a triangle.
void move_behind(Echelon& factor, Index place, Index count, const Team& team);

/// Finds the shortest x with A'x = b. A has independent columns, and its rows may differ widely in
/// scale.
class ShortestSolver {
 public:
  ShortestSolver() = default;
  ShortestSolver(const Table& matrix, const Team& team);

  [[nodiscard]] std::vector<double> solve(std::span<const double> b) const;

  /// A row for each of the matrix's columns, which gives it in an orthonormal basis of their span.
  [[nodiscard]] Table coordinates() const;
  /// The vector that has these coordinates.
  [[nodiscard]] std::vector<double> vector_at(std::span<const double> coordinates) const;

 private:
  std::vector<Index> rows_;
  Echelon factor_;
  std::vector<Reflection> reflections_;
};

}  // namespace pyoptim
