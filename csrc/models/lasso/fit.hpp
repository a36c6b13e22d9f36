// Fits, paths and searches on designs, wherever their sums come from.
#pragma once

#include "models/lasso/sample.hpp"
#include "models/lasso/solver.hpp"

namespace pyoptim::lasso {

/// Its problems are numbered from `first_problem`.
LassoFit fit_targets(Design& design, Index targets, std::span<const double> start,
                     Index first_problem, const Run& run);

/// In falling order.
std::vector<double> alphas_of(const AlphaGrid& grid, Design& design, const Run& run);

LassoPath fit_path(Design& design, const AlphaGrid& grid, std::span<const double> start,
                   Index first_problem, const Run& run);

LassoSearch search(const Folds& folds, const LassoPlan& plan, const LassoOptions& options,
                   const Control& control, const Team& team);

inline Index size_of(const AlphaGrid& grid) {
  return grid.alphas.empty() ? grid.count : std::ssize(grid.alphas);
}

/// Solves at each alpha in turn, and then calls `visit(k)`.
template <class Visit>
void walk(Solver& solver, std::span<const double> alphas, Index first_problem, LassoReport& report,
          const Visit& visit) {
  const Index count = std::ssize(alphas);
  for (Index k = 0; k < count; ++k) {
    solver.solve(alphas[k], alphas[std::min(k + 1, count - 1)], first_problem + k, report);
    visit(k);
  }
}

}  // namespace pyoptim::lasso
