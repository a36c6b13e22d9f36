#include "solvers/coordinate/gram_solver.hpp"

#include <array>
#include <utility>

namespace pyoptim::coordinate {
namespace {

constexpr double absent = -1;
/// Far enough above rounding that noise in the slopes cannot carry x along a flat direction.
constexpr double least_ridge = 1e-12;
/// More Newton steps than this on the same free variables would only chase rounding.
constexpr Index most_repeats = 20;
/// A factor made for a larger l2 still gives descent, and up to this ratio nearly a Newton step.
constexpr double stale_ratio = 1.25;

double square(Index size) { return static_cast<double>(size) * static_cast<double>(size); }
double factor_cycles(Index size) { return square(size) * (2 + (static_cast<double>(size) / 90)); }
double solve_cycles(Index size) { return (square(size) / 4) + (60.0 * static_cast<double>(size)); }

}  // namespace

Effort GramSolver::minimise(SquareView matrix, std::span<const Term> terms, std::span<double> x,
                            std::span<double> gradient, const Team& team, const Budget& budget) {
  matrix_ = matrix;
  terms_ = terms;
  x_ = x;
  gradient_ = gradient;
  added_.resize(x.size(), absent);
  Effort effort;
  bool on_best_face = false;
  repeats_ = 0;
  for (; !solved(); ++effort.sweeps) {
    if (!budget.allows(effort.sweeps) || repeats_ > most_repeats) return effort;
    team.poll();
    // A factor that is nearly up to date is worth keeping so.
    const double allowance = credit_ + (4 * solve_cycles(factor_.size()));
    if (!on_best_face && upkeep().cycles <= allowance) {
      on_best_face = newton_steps(allowance, team);
      credit_ = 0;
      if (solved()) break;
    }
    credit_ += sweep(std::exchange(on_best_face, false), team);
  }
  effort.converged = true;
  return effort;
}

void GramSolver::forget(Index variable) {
  if (variable >= std::ssize(added_) || added_[variable] == absent) return;
  drop(std::ranges::find(factored_, variable) - factored_.begin());
}

void GramSolver::forget_all() {
  factor_.clear();
  factored_.clear();
  std::ranges::fill(added_, absent);
}

bool GramSolver::solved() const {
  for (Index j = 0; j < std::ssize(x_); ++j) {
    if (terms_[j].violation(x_[j], gradient_[j]) > terms_[j].tolerance) return false;
  }
  return true;
}

/// Returns the cycles that it took. Within a block, a step updates only the block's own slopes.
/// The others then get all of its steps at once, which reads H faster, and on several threads.
double GramSolver::sweep(bool kinks_only, const Team& team) {
  constexpr Index block = 64;
  const Index size = std::ssize(x_);
  Index steps = 0;
  std::array<double, block> slopes{};
  std::vector<Index> moved;
  std::vector<double> moves;
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    std::copy_n(&gradient_[first], count, slopes.begin());
    moved.clear();
    moves.clear();
    for (Index j = first; j < first + count; ++j) {
      const Term& term = terms_[j];
      const double slope = slopes[j - first];
      if (term.violation(x_[j], slope) <= negligible_share * term.tolerance) continue;
      if (kinks_only && is_free(j)) continue;
      const double* column = matrix_.column(j);
      const double best = term.minimiser(x_[j], slope, column[j]);
      moved.push_back(j);
      moves.push_back(best - std::exchange(x_[j], best));
      simd_->add_row(column + first, nullptr, nullptr, moves.back(), count, slopes.data());
    }
    update_gradient(moved, moves, team);
    steps += std::ssize(moved);
  }
  repeats_ = steps == 0 ? repeats_ + 1 : 0;
  return (15.0 * size) + (steps * (80 + (size / 3.0)));
}

void GramSolver::update_gradient(Indices moved, std::span<const double> moves, const Team& team) {
  if (moved.empty()) return;
  const Index size = std::ssize(x_);
  const Index part = round_up(divide_up(size, std::clamp<Index>(size / 256, 1, team.size())), 8);
  const Index tasks = (size + part - 1) / part;
  team.for_each(tasks, 0.7 * size * std::ssize(moved), [&](Index task, int) {
    const Index first = task * part;
    std::array<const double*, 8> columns{};
    for (Index k = 0; k < std::ssize(moved); k += 8) {
      const Indices some = slice(moved, k, 8);
      std::ranges::transform(some, columns.begin(),
                             [&](Index j) { return matrix_.column(j) + first; });
      simd_->add_rows(columns.data(), &moves[k], std::ssize(some), std::min(part, size - first),
                      &gradient_[first]);
    }
  });
}

/// What it would take to make the factor that of the free variables.
GramSolver::Upkeep GramSolver::upkeep() const {
  Index kept = 0;
  Index joining = 0;
  bool stale = false;
  for (Index j = 0; j < std::ssize(x_); ++j) {
    if (!is_free(j)) continue;
    if (added_[j] == absent) {
      ++joining;
      continue;
    }
    ++kept;
    const double l2 = terms_[j].l2;
    stale =
        stale || added_[j] < l2 || added_[j] > stale_ratio * (l2 + (ridge_ * matrix_.column(j)[j]));
  }
  const double afresh = factor_cycles(kept + joining);
  const double updated = afresh - factor_cycles(kept) +
                         (static_cast<double>(factor_.size() - kept) * solve_cycles(kept) / 2);
  return stale || kept == 0 || afresh < updated ? Upkeep{afresh, true} : Upkeep{updated, false};
}

void GramSolver::drop(Index position) {
  factor_.remove(position);
  added_[factored_[position]] = absent;
  factored_.erase(factored_.begin() + position);
}

bool GramSolver::update_factor(bool afresh, const Team& team) {
  if (afresh) forget_all();
  for (Index position = factor_.size() - 1; position >= 0; --position) {
    if (!is_free(factored_[position])) drop(position);
  }
  // Rounding leaves a singular matrix slightly indefinite.
  for (ridge_ = std::max(ridge_, least_ridge); !append_free(team); ridge_ *= 16) {
    forget_all();
    if (ridge_ > 1e-3) return false;
  }
  return true;
}

bool GramSolver::append_free(const Team& team) {
  for (Index j = 0; j < std::ssize(x_); ++j) {
    const double diagonal = matrix_.column(j)[j];
    if (added_[j] != absent || !is_free(j) || !(diagonal + terms_[j].l2 > 0)) continue;
    factored_.push_back(j);
    added_[j] = terms_[j].l2 + (ridge_ * diagonal);
  }
  const Index size = std::ssize(factored_);
  const Index joining = size - factor_.size();
  const auto source = [&](Index position, Index first, double* out) {
    const Index j = factored_[position];
    if (joining < 8) {  // along the new columns, which are then all that is read
      for (Index i = first; i < size; ++i) out[i - first] = matrix_.column(factored_[i])[j];
    } else {
      for (Index i = first; i < size; ++i) out[i - first] = matrix_.column(j)[factored_[i]];
    }
    if (first == position) out[0] += added_[j];
  };
  return joining == 0 || factor_.append(joining, source, team);
}

/// Minimises over the free variables, leaving each at the kink that it meets. True if it got there.
bool GramSolver::newton_steps(double allowance, const Team& team) {
  if (!update_factor(upkeep().afresh, team)) return false;
  const std::vector<Index> moving = factored_;
  std::vector<double> steps(moving.size());
  std::vector<double> slopes(x_.size());
  for (Index k = 0; k < std::ssize(moving); ++k) {
    const Index j = moving[k];
    steps[k] = x_[j];
    slopes[j] = terms_[j].free_slope(x_[j], gradient_[j]);
  }
  bool arrived = search(slopes);
  // Stopping early would waste the factor: coordinate steps free the same variables again.
  for (double left = (8 * allowance) + 1e6; !arrived && left > 0;) {
    team.poll();
    const Upkeep next = upkeep();
    left -= next.cycles + solve_cycles(factor_.size());
    if (!update_factor(next.afresh, team)) break;
    arrived = search(slopes);
  }
  for (Index k = 0; k < std::ssize(moving); ++k) steps[k] = x_[moving[k]] - steps[k];
  update_gradient(moving, steps, team);
  return arrived;
}

/// Follows the Newton direction, bent at each kink, to its first minimum, and keeps the slopes of
/// the factored variables up to date. True if it met no kink.
bool GramSolver::search(std::vector<double>& slopes) {
  const Index size = factor_.size();
  std::vector<double> slope(size);
  std::vector<double> image(size);  // the factored matrix times the direction
  for (Index k = 0; k < size; ++k) {
    slope[k] = slopes[factored_[k]];
    image[k] = -slope[k];
  }
  std::vector<double> direction = image;
  factor_.solve(direction);

  std::vector<std::pair<double, Index>> kinks;
  for (Index k = 0; k < size; ++k) {
    if (!std::isfinite(direction[k])) return true;
    const Index j = factored_[k];
    const double distance = terms_[j].next_kink(x_[j], direction[k]) - x_[j];
    if (std::abs(distance) < std::abs(direction[k])) kinks.emplace_back(distance / direction[k], k);
  }
  std::ranges::sort(kinks);

  double length = 0;
  double remaining = 1;
  const auto advance = [&](double by) {
    simd_->add_row(image.data(), nullptr, nullptr, by, size, slope.data());
    length += by;
  };
  for (const auto& [place, k] : kinks) {
    if (place > length + remaining) break;
    advance(place - length);
    const Index j = factored_[k];
    x_[j] = terms_[j].next_kink(x_[j], direction[k]);
    const double* column = matrix_.column(j);
    const double stopped = std::exchange(direction[k], 0);
    for (Index i = 0; i < size; ++i) image[i] -= stopped * column[factored_[i]];
    const double descent = -simd_->dot_row(slope.data(), nullptr, direction.data(), size);
    const double curvature = simd_->dot_row(image.data(), nullptr, direction.data(), size);
    remaining = descent > 0 && curvature > 0 ? std::min(descent / curvature, 1 - length) : 0;
  }
  advance(remaining);
  for (Index k = 0; k < size; ++k) {
    const Index j = factored_[k];
    if (direction[k] != 0) x_[j] = terms_[j].moved(x_[j], length * direction[k]);
    slopes[j] = slope[k];
  }
  return kinks.empty();
}

}  // namespace pyoptim::coordinate
