#include "models/lasso/working_set.hpp"

namespace pyoptim::lasso {
namespace {

/// Bounds the Gram matrix, and its factor, to about 130 MB each.
constexpr Index most_with_products = 4096;
/// Keeps a matrix of float32 products definite.
constexpr double rough_ridge = 1e-6;

}  // namespace

WorkingSet::WorkingSet(Design& design, const Team& team)
    : design_(&design),
      team_(&team),
      slots_(design.profile().features(), -1),
      rough_(design.gains_by_roughness()) {}

void WorkingSet::place(Index slot, Index feature, double value, double slope,
                       const coordinate::Term& term) {
  if (slot == size()) {
    features.push_back(feature);
    terms.emplace_back();
    has_products_.push_back(false);
    for (auto* values : {&x, &slopes, &heading}) values->push_back(0);
  }
  slots_[features[slot]] = -1;
  solver_.forget(slot);
  slots_[feature] = static_cast<std::int32_t>(slot);
  features[slot] = feature;
  x[slot] = value;
  slopes[slot] = slope;
  terms[slot] = term;
  heading[slot] = 0;
  has_products_[slot] = false;
}

void WorkingSet::demand_exactness() {
  rough_ = false;
  has_products_.assign(size(), false);
  solver_ = {};
}

bool WorkingSet::unpenalised(Index slot) const { return terms[slot].l1 + terms[slot].l2 == 0; }

double WorkingSet::length(Index slot) const { return design_->profile().length(features[slot]); }

WorkingSet::Order WorkingSet::order() const {
  Order order;
  for (const bool known : {true, false}) {
    order.known = std::ssize(order.slots);
    for (Index slot = 0; slot < size(); ++slot) {
      if (has_products_[slot] != known) continue;
      order.slots.push_back(slot);
      order.features.push_back(features[slot]);
    }
  }
  return order;
}

/// Column updates are cheap to start, but their number grows with the conditioning. So products
/// take over once the updates have cost about as much.
bool WorkingSet::products_pay(const Costs& costs) const {
  if (costs.sweep == infinity) return true;
  if (size() > most_with_products) return false;
  // An L2 penalty that is a fair share of the curvature keeps the conditioning mild.
  const bool damped = size() > 0 && terms[0].l2 > 0.02 * length(0) * length(0);
  const double usual_sweeps = costs.usual_sweeps / (damped ? 8 : 1);

  const double sweep = 0.15 * size() * size();
  return costs.products + (usual_sweeps * sweep) <= (usual_sweeps * costs.sweep) + spent_ + 2e5;
}

coordinate::Effort WorkingSet::solve(const coordinate::Budget& budget, double finest) {
  const Order present = order();
  const Costs costs = design_->costs(present.features, present.known);
  by_products_ = products_pay(costs);
  coordinate::Effort effort;
  if (by_products_) {
    complete_products(present);
    for (Index slot = 0; slot < size(); ++slot) {
      if (unpenalised(slot)) terms[slot].tolerance = finest * length(slot);
    }
    effort = solver_.minimise({products_.data(), stride_}, terms, x, slopes, *team_,
                              {4 * budget.sweeps, budget.monitor});
  } else {
    effort = solve_by_columns(budget, finest);
    // Only the sweeps beyond the usual few show that products would have been better.
    spent_ += costs.sweep * std::max(effort.work - 20, 0.0);
  }
  std::ranges::fill(heading, 0);
  return effort;
}

coordinate::Effort WorkingSet::solve_by_columns(const coordinate::Budget& budget, double finest) {
  if (std::ranges::any_of(heading, [](double step) { return step != 0; })) {
    for (Index slot = 0; slot < size(); ++slot) {
      if (terms[slot].is_free(x[slot])) x[slot] = terms[slot].moved(x[slot], heading[slot]);
    }
    design_->move_to(features, x);
  }
  coordinate::Effort effort = design_->descend(features, terms, x, budget);

  std::vector<Index> set;
  std::vector<double> values;
  std::vector<coordinate::Term> strict;
  for (Index slot = 0; slot < size(); ++slot) {
    if (!unpenalised(slot)) continue;
    set.push_back(features[slot]);
    values.push_back(x[slot]);
    strict.push_back(terms[slot]);
    strict.back().tolerance = finest * length(slot);
  }
  if (set.empty()) return effort;
  const coordinate::Effort finish = design_->descend(set, strict, values, budget);
  for (Index k = 0; k < std::ssize(set); ++k) x[slots_[set[k]]] = values[k];
  return {effort.converged && finish.converged, effort.sweeps,
          effort.work + (finish.work * std::ssize(set) / size())};
}

void WorkingSet::make_room() {
  if (size() > stride_) {
    const Index most = std::max(size(), std::min(most_with_products, std::ssize(slots_)));
    const Index stride = round_up(std::min(2 * size(), most), 16) + 8;
    Buffer<double> larger(stride * stride);
    for (Index j = 0; j < filled_; ++j) {
      std::copy_n(&products_[j * stride_], filled_, &larger[j * stride]);
    }
    products_ = std::move(larger);
    stride_ = stride;
  }
  filled_ = size();
}

void WorkingSet::complete_products(const Order& order) {
  const Index first = order.known;
  if (first == size()) return;
  make_room();
  const Table fresh = design_->products(order.features, first, rough_);
  const auto at = [&](Index i, Index j) -> double& {
    return products_[(order.slots[j] * stride_) + order.slots[i]];
  };
  team_->for_ranges(size(), 16, 6.0 * (size() - first), [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      for (Index i = 0; j >= first && i <= j; ++i) at(i, j) = fresh(i, j - first);
      for (Index i = std::max(first, j + 1); i < size(); ++i) at(i, j) = fresh(j, i - first);
      if (j >= first && rough_) at(j, j) *= 1 + rough_ridge;
    }
  });
  has_products_.assign(size(), true);
}

}  // namespace pyoptim::lasso
