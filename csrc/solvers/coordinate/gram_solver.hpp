// A penalised quadratic whose matrix is at hand:
//
//   minimise  g'(x - x0) + (x - x0)'H(x - x0) / 2 + sum_j term_j(x_j).
//
// Coordinate steps, which cost one column of H each, find the variables that are free of their
// kinks. Once those steps have cost as much as a Cholesky factor would, Newton steps on the free
// variables take over, so the work hardly depends on the conditioning. H may be singular.
#pragma once

#include <span>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/table.hpp"
#include "solvers/coordinate/term.hpp"

namespace pyoptim::coordinate {

/// A symmetric positive semidefinite matrix, with both triangles filled.
struct SquareView {
  const double* data = nullptr;
  Index stride = 0;

  [[nodiscard]] const double* column(Index j) const { return data + (j * stride); }
};

/// The factor is kept from one call to the next, which makes a path of penalties cheap. So H may
/// gain rows and columns between calls, but those that change must first be forgotten.
class GramSolver {
 public:
  /// Takes x0, which must be within the bounds, and g. Leaves the solution and g + H(x - x0).
  Effort minimise(SquareView matrix, std::span<const Term> terms, std::span<double> x,
                  std::span<double> gradient, const Team& team, const Budget& budget = {});

  void forget(Index variable);
  void forget_all();

 private:
  [[nodiscard]] bool is_free(Index j) const { return terms_[j].is_free(x_[j]); }
  [[nodiscard]] bool solved() const;
  double sweep(bool kinks_only, const Team& team);
  void update_gradient(Indices moved, std::span<const double> moves, const Team& team);

  struct Upkeep {
    double cycles;
    bool afresh;
  };
  [[nodiscard]] Upkeep upkeep() const;
  bool update_factor(bool afresh, const Team& team);
  bool append_free(const Team& team);
  void drop(Index position);

  bool newton_steps(double allowance, const Team& team);
  bool search(std::vector<double>& slopes);

  const simd::Routines<double>* simd_ = &simd::routines<double>();
  SquareView matrix_;
  std::span<const Term> terms_;
  std::span<double> x_;
  std::span<double> gradient_;

  Cholesky factor_;
  std::vector<Index> factored_;
  /// For each variable, what the factor adds to its diagonal; negative if it is not factored.
  std::vector<double> added_;
  /// The share of the diagonal that is added to keep a singular matrix definite.
  double ridge_ = 0;
  /// The cycles spent on coordinate steps since the last Newton step.
  double credit_ = 0;
  /// Sweeps in a row that found nothing to move.
  Index repeats_ = 0;
};

/// For a matrix that is used once.
inline Effort minimise_quadratic(const Table& matrix, std::span<const Term> terms,
                                 std::span<double> x, std::span<double> gradient, const Team& team,
                                 const Budget& budget = {}) {
  return GramSolver().minimise({matrix.values.data(), matrix.rows}, terms, x, gradient, team,
                               budget);
}

}  // namespace pyoptim::coordinate
