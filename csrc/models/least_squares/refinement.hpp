// Iterative refinement: w += (R'R)^-1 A'(b - A w), on the factor's independent columns.
#pragma once

#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {

enum class Arithmetic : std::uint8_t { plain, exact };

/// Corrects the trials until rounding is all that is left. Exact arithmetic also corrects their
/// intercepts.
Accuracy refine(const Problem& problem, const Echelon& factor, Arithmetic arithmetic,
                Trials& trials, const Team& team);

/// Trials that have had the first of those corrections, if the problem's products give it at no
/// cost. Otherwise they are zero.
Trials first_trials(const Problem& problem, const Echelon& factor);

/// Whether a factor of a Gram matrix gains some four digits a pass. Large pivots do not prove it.
inline bool suits_refinement(const Echelon& factor) { return least_singular_value(factor) > 1e-5; }

/// R^-T g: a descent as the target of the factor's own small problem.
std::vector<double> reduce_descent(const Echelon& factor, std::span<const double> descent);

}  // namespace pyoptim::least_squares
