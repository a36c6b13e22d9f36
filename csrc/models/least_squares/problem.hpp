// What the ways of solving a least-squares problem share. All of it is in the designs' units.
#pragma once

#include "linalg/echelon.hpp"
#include "models/least_squares/sweep.hpp"
#include "pyoptim/least_squares.hpp"

namespace pyoptim::least_squares {

/// Gram matrices square the condition number, so they are trusted only for a vector that keeps this
/// much of its squared length outside the span of the others.
inline constexpr double least_gram_pivot = 1e-8;

/// The rows for which a design stands in, as far as their rounding goes.
struct Origin {
  Index rows;
  double precision;
  /// In the design's units.
  std::vector<double> means;
};

/// Among the columns of a design, and then those of its targets.
struct Products {
  explicit Products(Table found) : gram(std::move(found)) {}

  Table gram;
  /// By how much taking out the means has magnified their rounding.
  double cancellation = 1;
};

struct Problem {
  Design design;
  Design targets;
  LeastSquaresOptions options;
  std::optional<Origin> origin = std::nullopt;
  std::optional<Products> products = std::nullopt;

  [[nodiscard]] Trials zero_trials() const {
    return Trials({design.columns(), targets.columns()}, &targets);
  }

  /// For each column, the length of a change that rounding or `tol` makes meaningless. Never zero.
  [[nodiscard]] std::vector<double> noise() const;
};

/// How far the trials are from solving their problems.
struct Accuracy {
  std::vector<double> squares;
  /// The worst trial's.
  double optimality = 0;
  Index passes = 0;
};

struct Solution {
  Solution(Trials found, Accuracy reached)
      : trials(std::move(found)), accuracy(std::move(reached)) {}

  Trials trials;
  Accuracy accuracy;
  /// As in LeastSquaresFit, in the caller's units but with weights that add up to 1.
  std::optional<Table> factor;
  Status status = Status::converged;
  std::string message;
};

/// The size of the terms of b - A w, to which its rounding is in proportion. Never zero.
double term_size(const Design& design, const Trials& trials, Index trial);

/// A message calls column j `names[j]`, if there are any.
LeastSquaresFit in_callers_units(const Problem& problem, Solution solution, Indices names = {});

void require_finite_targets(const DenseView<double>& targets);

/// Through a triangular factor of the columns.
Solution solve_by_columns(const Problem& problem, const Team& team);

/// Through the Gram matrix of the rows of a wide problem. Nothing if those are nearly dependent.
std::optional<Solution> solve_by_rows(const Problem& problem, const Team& team);

/// By conjugate gradients, which need only a few vectors of memory.
Solution solve_iteratively(const Problem& problem, const Team& team);

}  // namespace pyoptim::least_squares
