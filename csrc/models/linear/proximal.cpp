#include "models/linear/proximal.hpp"

#include "solvers/coordinate/gram_solver.hpp"
#include "solvers/line_search.hpp"

namespace pyoptim::linear {
namespace {

/// A variable under its violation, negated and relative to its L1 penalty.
using Ranked = std::pair<double, Index>;

Ranked rank(const Term& term, Index j, double violation) {
  return {-violation / (term.l1 + 1e-100), j};
}

/// The `count` worst, in rising order.
std::vector<Index> worst_of(std::vector<Ranked> ranked, Index count) {
  if (std::ssize(ranked) > count) {
    std::ranges::partial_sort(ranked, ranked.begin() + count);
    ranked.resize(count);
  }
  std::vector<Index> chosen;
  chosen.reserve(ranked.size());
  for (const auto& [score, j] : ranked) chosen.push_back(j);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

WorkingSet choose_variables(std::span<const Term> terms, const Point& x, const Point& gradient,
                            const Workload& work) {
  std::vector<Index> free;
  std::vector<Ranked> violators;
  violators.reserve(x.size());
  for (Index j = 0; j < std::ssize(x); ++j) {
    if (terms[j].is_free(x[j])) {
      free.push_back(j);
    } else if (const double violation = terms[j].violation(x[j], gradient[j]); violation > 0) {
      violators.push_back(rank(terms[j], j, violation));
    }
  }
  // Even the first set should cost about as much to solve as a pass does.
  const double least =
      std::max(std::min(std::sqrt(work.entries) * (work.pairs > 0 ? 1.2 : 0.25), work.rows), 16.0);
  const Index all = std::ssize(violators);
  WorkingSet set{{}, std::min(all, std::max(std::ssize(free), static_cast<Index>(least)))};
  set.waiting = all - set.entering;
  std::ranges::merge(free, worst_of(std::move(violators), set.entering),
                     std::back_inserter(set.variables));
  return set;
}

ProximalIterate::ProximalIterate(LossSum& sum, std::span<const Term> terms, Point x, LossValue here,
                                 ProximalHabits& habits, const newton::Setting& setting)
    : sum_(&sum), terms_(terms), habits_(&habits), setting_(setting) {
  adopt(std::move(x), std::move(here));
}

void ProximalIterate::adopt(Point x, LossValue here) {
  x_ = std::move(x);
  loss_ = std::move(here);
  penalty_ = penalty_at(x_);
}

double ProximalIterate::penalty_at(const Point& x) const {
  double sum = 0;
  for (Index j = 0; j < std::ssize(x); ++j) {
    if (x[j] != 0) sum += terms_[j].value(x[j]);
  }
  return sum;
}

std::vector<Term> ProximalIterate::terms_of(Indices variables, const Point& curvatures,
                                            double accuracy) const {
  std::vector<Term> terms;
  double worst = 0;
  for (Index a = 0; a < std::ssize(variables); ++a) {
    const Index j = variables[a];
    Term& term = terms.emplace_back(terms_[j]);
    term.tolerance = std::sqrt(curvatures[a] + term.l2);
    if (term.tolerance > 0) {
      worst = std::max(worst, term.violation(x_[j], loss_.gradient[j]) / term.tolerance);
    }
  }
  for (Term& term : terms) term.tolerance *= accuracy * worst;
  return terms;
}

Point ProximalIterate::target_by_hessian(Indices variables) {
  const Index size = std::ssize(variables);
  const Workload work = sum_->workload();
  // Sparse rows are not sampled, which would miss their rare columns.
  const double rows = std::max(habits_->rows_per_variable * size,
                               4 * work.pass_cycles(1) / work.block_cycles(size, true));
  const HessianEffort effort{
      work.pairs > 0 || rows > 0.7 * loss_.curved_rows ? 1 : rows / loss_.curved_rows,
      habits_->single_precision && work.block_cycles(size, true) * work.rows > 1e6};
  habits_->rows_per_variable *= 1.2;
  Table hessian = sum_->hessian(variables, effort);
  Point curvatures(size);
  for (Index a = 0; a < size; ++a) curvatures[a] = hessian(a, a);
  if (effort.single_precision &&
      !std::isfinite(std::reduce(curvatures.begin(), curvatures.end()))) {
    habits_->single_precision = false;
    return target_by_hessian(variables);
  }
  newton::require_finite_curvature(curvatures);
  // Without curvature in some direction, the model could have no minimum.
  Point damping(size);
  for (Index a = 0; a < size; ++a) {
    const double own = curvatures[a] + terms_[variables[a]].l2;
    damping[a] = own > 0 ? (effort.single_precision ? 1e-6 : 1e-14) * curvatures[a]
                         : habits_->flat_curvature;
    curvatures[a] = hessian(a, a) += damping[a];
  }
  Point moved = gather(x_, variables);
  Point gradient = gather(loss_.gradient, variables);
  coordinate::minimise_quadratic(hessian, terms_of(variables, curvatures, 0.03), moved, gradient,
                                 *setting_.team, {.monitor = setting_.monitor});
  Point target = x_;
  double damped = 0;
  double curved = 0;
  for (Index a = 0; a < size; ++a) {
    const Index j = variables[a];
    target[j] = moved[a];
    damped += damping[a] * (moved[a] - x_[j]) * (moved[a] - x_[j]);
    curved += (gradient[a] - loss_.gradient[j]) * (moved[a] - x_[j]);
  }
  damped_ = damped > 0.05 * curved;
  if (damped_) habits_->single_precision = false;
  return target;
}

void ProximalIterate::step(Indices variables) {
  if (variables.empty()) return;
  if (loss_.curved_rows > 0 && prefers_columns(std::ssize(variables))) {
    search(target_by_columns(variables));
  } else {
    std::vector<Ranked> ranked;
    for (const Index j : variables) {
      ranked.push_back(rank(terms_[j], j, terms_[j].violation(x_[j], loss_.gradient[j])));
    }
    const double step = search(target_by_hessian(worst_of(std::move(ranked), largest_hessian)));
    const double factor = damped_ && step < 1 ? 1 / std::max(step, 1e-6) : 0.1;
    habits_->flat_curvature = std::clamp(factor * habits_->flat_curvature, 1e-40, 1e40);
  }
}

double ProximalIterate::search(Point target) {
  Point direction = target;
  add_scaled(-1, x_, direction);
  const double promised = dot(loss_.gradient, direction) + (penalty_at(target) - penalty_);
  if (!std::isfinite(promised)) return 0;
  const double noise = 1e-13 * (std::abs(loss_.value) + penalty_);
  LossValue there = sum_->leap(direction);
  const auto look = [&](double step) {
    LinePoint point = sum_->look(step);
    for (Index j = 0; j < std::ssize(x_); ++j) {
      if (direction[j] == 0) continue;
      const double moved = x_[j] + (step * direction[j]);
      point.slope += direction[j] * terms_[j].free_slope(moved != 0 ? moved : 1e-300 * x_[j], 0);
      point.curvature += direction[j] * direction[j] * terms_[j].l2;
    }
    return point;
  };
  double step = 1;
  while (step > 0) {
    const double rise = there.value + penalty_at(target) - value();
    if (rise <= (1e-3 * step * std::min(promised, 0.0)) + noise) break;
    // Halving alone could stop short of the same kink at every step.
    const bool searches = step == 1 && promised < 0;
    step = searches ? std::min(find_level(look, promised, -0.1 * promised), 0.9) : step / 8;
    if (step < 1e-60) step = 0;
    for (Index j = 0; j < std::ssize(x_); ++j) {
      target[j] = std::clamp(x_[j] + (step * direction[j]), terms_[j].lower, terms_[j].upper);
    }
    there = sum_->settle(step);
  }
  adopt(std::move(target), std::move(there));
  return step;
}

}  // namespace pyoptim::linear
