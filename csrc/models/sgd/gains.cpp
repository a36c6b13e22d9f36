#include "models/sgd/gains.hpp"

#include <array>

namespace pyoptim {

std::vector<Index> GainRule::centred(const Moments& columns) const {
  return positions_where(may_centre ? std::ssize(columns.means) : 0,
                         [&](Index j) { return centres(columns.means[j], columns.variances[j]); });
}

GainTotals GainRule::fill(const double* means, const double* variances,
                          std::span<double> gains) const {
  constexpr Index block = 512;
  const GainRule rule = *this;       // a copy that the stores cannot alias
  std::array<double, block> bends;   // NOLINT(*-init): filled below
  std::array<double, block> shares;  // NOLINT(*-init): filled below
  GainTotals totals;
  for (Index first = 0; first < std::ssize(gains); first += block) {
    const auto own = slice(gains, first, block);
    const Index count = std::ssize(own);
    for (Index k = 0; k < count; ++k) {
      const double mean = means[first + k];
      const double variance = variances[first + k];
      const double offset = mean * mean;
      bends[k] = rule.curvature * (variance + (rule.centres(mean, variance) ? 0 : offset));
      own[k] = rule.gain(bends[k]);
      shares[k] = bends[k] * own[k];
    }
    const auto filled = std::span(shares).first(count);
    totals.add({std::reduce(bends.begin(), bends.begin() + count),
                std::reduce(filled.begin(), filled.end()), dot(filled, own),
                largest_magnitude(own)});
  }
  return totals;
}

}  // namespace pyoptim
