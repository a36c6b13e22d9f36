#include "models/sgd/sketch.hpp"

#include <bit>

#include "base/random.hpp"

namespace pyoptim {
namespace {

constexpr Index most_kept = 16'384;
/// The exponent field of infinity.
constexpr std::uint16_t top_rank = 2047;

/// The exponent of each column's priority: its mean square over a uniform draw.
std::vector<std::uint16_t> rank_columns(const SgdState& state, const GainRule rule) {
  const Moments& columns = state.columns;
  const std::uint64_t seed = scramble(state.rows_seen);
  std::vector<std::uint16_t> ranks(columns.means.size());
  for (Index k = 0; k < std::ssize(ranks); ++k) {
    const double mean = columns.means[k];
    const double variance = columns.variances[k];
    const auto draw = static_cast<Index>(scramble(seed + name_of(state.listed, k)) >> 32U) + 1;
    const double priority = (variance + (mean * mean)) / (static_cast<double>(draw) * 0x1p-32);
    ranks[k] =
        rule.centres(mean, variance) ? top_rank : std::bit_cast<std::uint64_t>(priority) >> 52U;
  }
  return ranks;
}

/// Empty columns have rank 0, which is never kept.
std::uint16_t least_kept_rank(std::span<const std::uint16_t> ranks) {
  std::array<std::uint32_t, top_rank + 1> counts{};
  for (const std::uint16_t rank : ranks) ++counts[rank];
  std::uint16_t least = top_rank - 1;
  Index kept = counts[top_rank] + counts[least];
  while (least > 1 && kept + counts[least - 1] <= most_kept) kept += counts[--least];
  return least;
}

}  // namespace

std::vector<Index> known_columns(const SgdState& state) {
  if (!state.listed.empty()) return state.listed;
  std::vector<Index> known;
  for (Index j = 0; j < std::ssize(state.columns.means); ++j) {
    if (state.columns.means[j] != 0 || state.columns.variances[j] != 0) known.push_back(j);
  }
  return known;
}

void align_moments(SgdState& state, Indices wanted) {
  Moments& columns = state.columns;
  if (columns.count == 0) return;
  Moments aligned{columns.count, Point(wanted.size()), Point(wanted.size())};
  auto place = wanted.begin();
  for (Index k = 0; k < std::ssize(columns.means); ++k) {
    if (columns.means[k] == 0 && columns.variances[k] == 0) continue;
    place = std::find(place, wanted.end(), name_of(state.listed, k));
    aligned.means[place - wanted.begin()] = columns.means[k];
    aligned.variances[place - wanted.begin()] = columns.variances[k];
  }
  columns = std::move(aligned);
  state.listed.clear();
}

void forget_faint_columns(SgdState& state, const GainRule& rule) {
  const auto ranks = rank_columns(state, rule);
  const std::uint16_t least = least_kept_rank(ranks);
  std::vector<Index> places(ranks.size());
  Index count = 0;
  for (Index k = 0; k < std::ssize(ranks); ++k) {
    places[count] = k;
    count += static_cast<Index>(ranks[k] >= least);
  }
  places.resize(count);
  Moments& columns = state.columns;
  columns.means = gather(columns.means, places);
  columns.variances = gather(columns.variances, places);
  state.listed = state.listed.empty() ? places : gather(state.listed, places);
  if (least == 1) return;
  state.faint = std::bit_cast<double>(std::uint64_t{least} << 52U);
  for (Index k = 0; k < count; ++k) {
    const double offset = columns.means[k] * columns.means[k];
    if (ranks[places[k]] < top_rank)
      columns.variances[k] = std::max(columns.variances[k], state.faint - offset);
  }
}

}  // namespace pyoptim
