#include "solvers/smo/violators.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "linalg/vectors.hpp"

namespace pyoptim::smo {
namespace {

/// A score that about 1.25 times `wanted` of them reach.
double threshold(std::span<const double> scores, Index wanted) {
  const Index stride = std::max<Index>(wanted / (wanted < 200 ? 6 : 16), 1);
  const Index rank = divide_up(5 * wanted / 4, stride) + 1;
  std::vector<double> sample;
  sample.reserve((scores.size() / stride) + 1);
  for (Index i = 0; i < std::ssize(scores); i += stride) sample.push_back(scores[i]);
  constexpr double any_finite = std::numeric_limits<double>::lowest();
  if (std::ssize(sample) <= rank) return any_finite;
  std::ranges::nth_element(sample, sample.begin() + (rank - 1), std::greater());
  return std::max(sample[rank - 1], any_finite);
}

/// Cuts the positions down to `wanted` by bisecting on the score, which takes no branches that
/// depend on the data. Ties, as at the start, are spread over the data rather than taken in order.
void keep_largest(std::span<const double> scores, Index wanted, std::vector<Index>& positions) {
  const std::vector<double> values = gather(scores, positions);
  const auto count_above = [&](double cut) {
    return std::ranges::count_if(values, [cut](double value) { return value > cut; });
  };
  auto [low, high] = std::ranges::minmax(values);
  const auto worst = std::ranges::find(values, high) - values.begin();
  Index certain = 0;
  for (int halving = 0; halving < 12 && certain < wanted - (wanted / 16); ++halving) {
    const double middle = std::midpoint(low, high);
    const Index above = count_above(middle);
    (above > wanted ? low : high) = middle;
    if (above <= wanted) certain = above;
  }
  // What is left between the two cuts fills the remaining room, at even intervals.
  const Index room = wanted - certain - (certain == 0 ? 1 : 0);
  const Index undecided =
      std::ranges::count_if(values, [&](double value) { return value >= low; }) - certain;
  Index credit = undecided - 1;
  Index kept = 0;
  for (Index k = 0; k < std::ssize(values); ++k) {
    credit += values[k] >= low && values[k] <= high ? room : 0;
    const bool drawn = credit >= undecided;
    credit -= drawn ? undecided : 0;
    positions[kept] = positions[k];
    kept += drawn || values[k] > high || k == worst ? 1 : 0;
  }
  positions.resize(kept);
}

}  // namespace

void select_largest(std::span<const double> scores, Index wanted, std::vector<Index>& chosen) {
  const double least = threshold(scores, wanted);
  std::vector<Index> found;
  Index count = 0;
  constexpr Index run = 256;
  for (Index first = 0; first < std::ssize(scores); first += run) {
    if (count + run > std::ssize(found)) found.resize(2 * (count + run));
    Index* out = found.data();
    for (Index i = first; i < std::min(first + run, std::ssize(scores)); ++i) {
      out[count] = i;
      count += scores[i] >= least ? 1 : 0;
    }
  }
  found.resize(count);
  if (count > wanted) keep_largest(scores, wanted, found);
  std::vector<Index> merged;
  merged.reserve(chosen.size() + found.size());
  std::ranges::set_union(chosen, found, std::back_inserter(merged));
  chosen = std::move(merged);
}

}  // namespace pyoptim::smo
