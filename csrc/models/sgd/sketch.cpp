#include "models/sgd/sketch.hpp"

#include "base/random.hpp"

namespace pyoptim {
namespace {

/// A column is faint if the penalty's curvature is this many times its own.
constexpr double outweighed = 8;

}  // namespace

void align_moments(SgdState& state, Indices wanted) {
  Moments& columns = state.columns;
  if (columns.count == 0) return;
  Moments aligned{columns.count, Point(wanted.size()), Point(wanted.size())};
  auto place = wanted.begin();
  for (Index k = 0; k < std::ssize(columns.means); ++k) {
    place = std::find(place, wanted.end(), state.listed[k]);
    aligned.means[place - wanted.begin()] = columns.means[k];
    aligned.variances[place - wanted.begin()] = columns.variances[k];
  }
  columns = std::move(aligned);
  state.listed.clear();
}

bool repays_forgetting(const GainTotals& totals, const GainRule& rule, Index width) {
  const double faint = rule.ridge / rule.curvature;
  return faint > 0 && faint < infinity && (outweighed + 1) * totals.shares < longest_list(width);
}

void forget_faint_columns(SgdState& state, const GainRule& rule) {
  const double faint = rule.ridge / (outweighed * rule.curvature);
  const std::uint64_t seed = scramble(state.rows_seen);
  Point& means = state.columns.means;
  Point& variances = state.columns.variances;
  if (state.listed.empty()) state.listed = index_range(0, std::ssize(means));
  Index count = 0;
  for (Index k = 0; k < std::ssize(means); ++k) {
    const double mean = means[k];
    const double variance = variances[k];
    const Index column = state.listed[k];
    const double draw = static_cast<double>(scramble(seed + column) >> 11U) * 0x1p-53;
    const bool centred = rule.centres(mean, variance);
    means[count] = mean;
    variances[count] = centred ? variance : std::max(variance, faint - (mean * mean));
    state.listed[count] = column;
    count += static_cast<Index>(centred || variance + (mean * mean) > draw * faint);
  }
  means.resize(count);
  variances.resize(count);
  state.listed.resize(count);
}

}  // namespace pyoptim
