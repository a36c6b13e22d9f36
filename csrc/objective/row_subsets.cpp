// Cheaper stand-ins for a RowLosses.
#include <array>

#include "base/random.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim {

std::unique_ptr<RowLosses> RowLosses::subset(Indices positions, double factor) const {
  RowTerms terms = terms_.subset(positions);
  for (double& weight : terms.weights) weight *= factor;
  return std::make_unique<RowLosses>(rows_, gather(members_, positions), std::move(terms),
                                     shape_.intercept, centre_, *team_);
}

std::unique_ptr<RowLosses> RowLosses::sample_for_start() const {
  const Index size = std::max({count() / 16, 30 * shape_.size(), Index{1000}});
  if (size > count() / 6) return nullptr;
  // One row from each of equal runs, so that sorted data is covered evenly.
  Random random(0);
  std::vector<Index> positions(size);
  for (Index k = 0; k < size; ++k) {
    const Index begin = k * count() / size;
    positions[k] = begin + random.below(((k + 1) * count() / size) - begin);
  }
  return subset(positions, static_cast<double>(count()) / size);
}

std::unique_ptr<RowLosses> RowLosses::with_columns(Indices columns) const {
  auto narrower = std::make_unique<RowLosses>(
      rows_.with_columns(columns, *team_), members_, terms_, shape_.intercept,
      centre_.empty() ? centre_ : gather(centre_, columns), *team_);
  std::copy_n(predictions(), count() * shape_.outputs, narrower->predictions_);
  std::copy_n(curvatures(), count() * shape_.outputs, narrower->curvatures_);
  return narrower;
}

void RowLosses::derivatives_in(Index output, Point& slopes, Point& curvatures) {
  if (shape_.outputs == 1) add_scaled(-1, dual(), slopes);
  for (Index i = 0; i < count(); ++i) {
    const double held = curvatures_[(i * shape_.outputs) + output];
    curvatures[members_[i]] = terms_.own_curvature(i, held);
    if (shape_.outputs == 1) continue;
    slopes[members_[i]] =
        terms_.weights[i] * (held - static_cast<double>(terms_.targets[i] == output));
  }
}

LossValue RowLosses::follow(const RowLosses& narrower) {
  std::copy_n(narrower.predictions(), count() * shape_.outputs, predictions_);
  return stay();
}

std::unique_ptr<RowLosses> RowLosses::near_kinks(const LossValue& here, double reach) const {
  const losses::Rounded loss = terms_.rounded();
  const std::span changes(changes_, count());
  const double typical = std::sqrt(dot(changes, changes) / count());
  const Buffer<Index> positions(count());
  Index kept = 0;
  for (Index i = 0; i < count(); ++i) {
    const double y = terms_.targets[i];
    const double distance = loss.distance(predictions_[i], y, terms_.multipliers[i]);
    positions[kept] = i;
    kept += static_cast<Index>(distance <= loss.band + (reach * (typical + std::abs(changes[i]))));
  }
  if (kept == 0 || kept > 0.6 * count()) return nullptr;
  auto near = subset({positions.data(), positions.data() + kept}, 1);
  for (Index k = 0; k < kept; ++k) near->predictions_[k] = predictions_[positions[k]];
  const LossValue own = near->stay();
  near->frozen_ = {here.gradient, here.value - own.value, 0};
  add_scaled(-1, own.gradient, near->frozen_.gradient);
  return near;
}

}  // namespace pyoptim
