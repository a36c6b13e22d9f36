// The moments of a wide stream, kept only for the columns whose steps they change.
#pragma once

#include "models/sgd/gains.hpp"
#include "pyoptim/sgd.hpp"

namespace pyoptim {

/// Whether the state has moments for each of that many columns, and not for a list of them.
inline bool has_all_moments(const SgdState& state, Index width) {
  return state.listed.empty() && std::ssize(state.columns.means) == width;
}

/// Turns listed moments into those of the `wanted` columns, which rise and include the listed ones.
void align_moments(SgdState& state, Indices wanted);

/// The most columns that are worth listing.
inline Index longest_list(Index width) { return width / 8; }

/// Whether so few columns would be kept.
bool repays_forgetting(const GainTotals& totals, const GainRule& rule, Index width);

/// Forgets most of the columns whose curvature is faint beside the L2 penalty's, which then sets
/// their steps alone. Each is kept with a chance in proportion to its mean square, and stands for
/// those that are not. So sums stay right on average, and a column that grows is not lost.
void forget_faint_columns(SgdState& state, const GainRule& rule);

}  // namespace pyoptim
