// The moments of a wide stream, kept for a bounded number of its columns.
#pragma once

#include "models/sgd/gains.hpp"
#include "pyoptim/sgd.hpp"

namespace pyoptim {

/// The columns for which the state has moments other than zero, and perhaps a few more.
std::vector<Index> known_columns(const SgdState& state);

/// Leaves the state with moments for the `wanted` columns, which rise and include the known ones.
void align_moments(SgdState& state, Indices wanted);

/// Forgets most of the columns with the smallest mean squares, by the priority sampling of
/// Duffield, Lund and Thorup. Those left stand for the rest, so that a sum over any columns is
/// still right on average, and a column that goes on appearing is soon kept.
void forget_faint_columns(SgdState& state, const GainRule& rule);

}  // namespace pyoptim
