#include "models/lasso/screen.hpp"

namespace pyoptim::lasso {

Screen::Screen(Design& design, const Penalties& penalties)
    : design_(&design),
      lengths_(design.profile().features()),
      units_(penalties.uniform() ? 1 : lengths_.size()),
      bounds_(lengths_.size()),
      unsure_(std::ssize(lengths_)),
      slopes_(std::ssize(lengths_)) {
  for (Index j = 0; j < std::ssize(lengths_); ++j) lengths_[j] = design.profile().length(j);
  for (Index j = 0; j < std::ssize(units_); ++j) units_[j] = penalties.unit_l1(j);
}

const std::vector<Outsider>& Screen::scan(double alpha, WorkingSet& members, bool keep) {
  constexpr double unknown = 1e305;
  const Drift drift = design_->drift();
  const bool related = drift.rest < infinity;
  const double kept = related ? std::abs(drift.kept) : 0;
  const double rest = related ? drift.rest : 0;
  const double extra = related ? 0 : unknown;
  double* bounds = bounds_.data();
  const Index features = std::ssize(bounds_);
  for (Index j = 0; j < features; ++j)
    bounds[j] = (kept * bounds[j]) + (rest * lengths_[j]) + extra;
  for (const Index j : members.features) bounds[j] = keep ? 0 : unknown;

  Index count = 0;
  const auto list = [&, out = unsure_.data()](const auto& threshold) {
    for (Index j = 0; j < features; ++j) {
      out[count] = j;
      count += bounds[j] <= threshold(j) ? 0 : 1;  // a bound that is NaN proves nothing
    }
  };
  if (units_.size() == 1) {
    list([level = std::min(alpha * units_[0], unknown / 2)](Index) { return level; });
  } else {
    list([&](Index j) { return std::min(alpha * units_[j], unknown / 2); });
  }
  design_->slopes({unsure_.data(), unsure_.data() + count},
                  {slopes_.data(), slopes_.data() + count});

  found_.clear();
  for (Index k = 0; k < count; ++k) {
    const Index j = unsure_[k];
    const double slope = lengths_[j] > 0 ? slopes_[k] : 0;
    bounds[j] = std::abs(slope);
    if (const Index slot = members.slot_of(j); slot >= 0) {
      members.slopes[slot] = slope;
    } else if (bounds[j] > alpha * unit(j)) {
      found_.push_back({j, slope});
    }
  }
  if (keep) {
    for (const Index j : members.features) bounds[j] = unknown;
  }
  return found_;
}

}  // namespace pyoptim::lasso
