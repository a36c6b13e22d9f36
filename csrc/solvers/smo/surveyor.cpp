#include "solvers/smo/surveyor.hpp"

#include <algorithm>

#include "solvers/smo/violators.hpp"

namespace pyoptim::smo {

Extremes Surveyor::score(std::span<const Variable> variables, Indices active) {
  const Geometry geometry = geometry_;
  const Index count = std::ssize(active);
  const Index sides = geometry.sides();
  gains_.resize(sides * count);
  savings_.resize(sides * count);
  // With one side, every score is written, and the loop needs no look at signs.
  if (sides == 1) {
    for (Index i = 0; i < count; ++i) {
      const Variable& v = variables[active[i]];
      gains_[i] = geometry.gain(v);
      savings_[i] = -geometry.cost(v);
    }
  } else {
    std::ranges::fill(gains_, -infinity);
    std::ranges::fill(savings_, -infinity);
    for (Index i = 0; i < count; ++i) {
      const Variable& v = variables[active[i]];
      gains_[(geometry.up_side(v) * count) + i] = geometry.gain(v);
      savings_[(geometry.down_side(v) * count) + i] = -geometry.cost(v);
    }
  }
  const auto largest = [&](const std::vector<double>& scores, Index side) {
    const auto first = scores.begin() + (side * count);
    return std::reduce(first, first + count, -infinity,
                       [](double a, double b) { return std::max(a, b); });
  };
  Extremes extremes;
  for (Index side = 0; side < sides; ++side) {
    extremes.gain[side] = largest(gains_, side);
    extremes.cost[side] = -largest(savings_, side);
  }
  return extremes;
}

Survey Surveyor::survey(std::span<const Variable> variables, Indices active, const Quota& quota) {
  const auto [wanted, excluded] = quota;
  const Index count = std::ssize(active);
  const Index sides = geometry_.sides();
  Survey survey{.extremes = score(variables, active), .violators = {}, .active = count};
  if (count <= wanted + std::ssize(excluded)) {
    survey.violators.assign(active.begin(), active.end());
    return survey;
  }
  if (wanted == 0) return survey;
  auto place = active.begin();
  for (const Index id : excluded) {
    place = std::lower_bound(place, active.end(), id);
    if (place == active.end() || *place != id) continue;
    for (Index i = place - active.begin(); i < sides * count; i += count) {
      gains_[i] = savings_[i] = -infinity;
    }
  }
  for (Index side = 0; side < sides; ++side) {
    for (const auto* scores : {&gains_, &savings_}) {
      select_largest(std::span(*scores).subspan(side * count, count), wanted / (2 * sides),
                     survey.violators);
    }
  }
  for (Index& violator : survey.violators) violator = active[violator];
  return survey;
}

}  // namespace pyoptim::smo
