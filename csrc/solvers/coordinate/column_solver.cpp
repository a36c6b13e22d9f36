#include "solvers/coordinate/column_solver.hpp"

#include <array>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/vectors.hpp"
#include "solvers/coordinate/halves.hpp"

namespace pyoptim::coordinate {
namespace {

/// Sweeps from one extrapolation to the next.
constexpr Index memory = 5;

/// What a run of steps changes, besides its own variables.
struct Lane {
  std::span<double> u;
  /// Of u, if there is an intercept.
  double sum = 0;
  /// What reading the columns less their shifts has taken from every prediction.
  double shifted = 0;
  /// At least so much has come off the objective.
  double gain = 0;
};

/// The rank-one part of centring is never applied to the rows' slopes u: it is known from their
/// sum, since the best intercept brings that to zero.
class ColumnDescent {
 public:
  ColumnDescent(const ColumnQuadratic& quadratic, std::span<const Term> terms, std::span<double> x,
                std::span<double> row_slopes, const Team& team)
      : problem_(&quadratic),
        terms_(terms),
        x_(x),
        u_(row_slopes),
        team_(&team),
        lane_{u_, quadratic.intercept ? std::reduce(u_.begin(), u_.end()) : 0} {
    for (const Index j : quadratic.set) lengths_.push_back(quadratic.columns->stored(j));
  }

  Effort run(const Budget& budget) {
    const std::vector<Index> all = index_range(0, std::ssize(x_));
    std::vector<Index> active = all;
    Effort effort;
    remember();
    while (!effort.converged && budget.allows(effort.sweeps)) {
      const bool whole = active.size() == all.size();
      const bool within = sweep(active);
      ++effort.sweeps;
      effort.converged = whole && within;
      remember();
      const bool due = std::ssize(trail_) > memory;
      if (due && !within) extrapolate();
      if (!due && !within) continue;
      trail_.clear();
      remember();
      active = all;
    }
    effort.work = work_ / std::max(1.0, stored(all));
    return effort;
  }

  /// Applies the best intercept to u, and returns its move.
  double settle_intercept() {
    if (!problem_->intercept) return 0;
    const double move = -std::reduce(u_.begin(), u_.end()) / problem_->weights.total;
    for (Index i = 0; i < std::ssize(u_); ++i) u_[i] += move * problem_->weights[i];
    return move - lane_.shifted;
  }

 private:
  /// True if every variable was within its tolerance. Those that needed no step are taken off the
  /// list, so the last sweeps are spent on the few that are slow to settle.
  bool sweep(std::vector<Index>& variables) {
    const double entries = stored(variables);
    work_ += entries;
    const bool repaid = entries > 5e4 + (6.0 * std::ssize(u_));
    return may_halve_ && repaid ? sweep_halves(variables, entries) : sweep_in(lane_, variables);
  }

  /// Sparse columns hardly overlap, so the long and the short ones can be swept side by side, each
  /// with its own slopes. The choice does not depend on the threads at hand, or the result would.
  bool sweep_halves(std::vector<Index>& variables, double entries) {
    auto halves = halve_by_length(variables, lengths_);
    const Point earlier = gather(x_, halves[1]);
    const std::vector<Index> shorter = halves[1];
    start_.assign(u_.begin(), u_.end());
    lane_.gain = 0;
    const Lane start = lane_;
    Lane other = lane_;
    std::array<bool, 2> within{};
    team_->for_each(2, 3 * entries, [&](Index half, int) {
      if (half == 1) {
        other_u_ = start_;
        other.u = other_u_;
      }
      Lane own = half == 0 ? lane_ : other;  // so that the two share no cache line
      within[half] = sweep_in(own, halves[half]);
      (half == 0 ? lane_ : other) = own;
    });
    // What the two moves cost together beyond what each does alone.
    for (Index i = 0; i < std::ssize(u_); ++i) {
      other_u_[i] -= start_[i];
      start_[i] = (u_[i] - start_[i]) * other_u_[i] / (problem_->weights[i] + 1e-300);
    }
    const double clash =
        std::reduce(start_.begin(), start_.end()) -
        ((lane_.sum - start.sum) * (other.sum - start.sum) / problem_->weights.total);
    may_halve_ = clash <= 0.5 * (lane_.gain + other.gain);
    if (may_halve_) {
      add_scaled(1, other_u_, u_);
      lane_.sum += other.sum - start.sum;
      lane_.shifted += other.shifted - start.shifted;
    } else {
      for (Index a = 0; a < std::ssize(shorter); ++a) x_[shorter[a]] = earlier[a];
      halves[1] = shorter;
      within[1] = sweep_in(lane_, halves[1]);
    }
    variables.clear();
    std::ranges::merge(halves[0], halves[1], std::back_inserter(variables));
    return within[0] && within[1];
  }

  bool sweep_in(Lane& lane, std::vector<Index>& variables) {
    Index kept = 0;
    const Columns& columns = *problem_->columns;
    const Index between_polls = 1 + (1'000'000 / (columns.rows() + 1));
    bool within = true;
    Index until_poll = 0;
    for (const Index k : variables) {
      if (until_poll-- == 0) {
        team_->poll();
        until_poll = between_polls;
      }
      const Term& term = terms_[k];
      const ColumnFrame& frame = problem_->frames[k];
      const Index j = problem_->set[k];
      const double slope = columns.dot(j, frame.shift, lane.u.data()) - (frame.rest * lane.sum);
      const double violation = term.violation(x_[k], slope);
      if (violation <= negligible_share * term.tolerance) continue;
      within = within && violation <= term.tolerance;
      const double best = term.minimiser(x_[k], slope, frame.squares);
      columns.add(j, frame.shift, problem_->weights.values, best - x_[k], lane.u.data());
      lane.gain += (frame.squares + term.l2) * (best - x_[k]) * (best - x_[k]) / 2;
      move(lane, k, best);
      variables[kept++] = k;
    }
    variables.resize(kept);
    return within;
  }

  [[nodiscard]] double stored(Indices variables) const {
    Index count = 0;
    for (const Index k : variables) count += lengths_[k] + 20;
    return static_cast<double>(count);
  }

  void move(Lane& lane, Index k, double to) {
    const ColumnFrame& frame = problem_->frames[k];
    lane.sum += (to - x_[k]) * frame.rest * problem_->weights.total;
    lane.shifted += (to - x_[k]) * frame.shift;
    x_[k] = to;
  }

  void remember() { trail_.emplace_back(x_.begin(), x_.end()); }

  /// The shares, adding up to 1, in which the last sweeps' moves best cancel. Empty if unclear.
  [[nodiscard]] std::vector<double> cancelling_shares() const {
    std::vector<double> products(memory * memory);
    for (Index k = 0; k < std::ssize(x_); ++k) {
      const double curvature = problem_->frames[k].squares + terms_[k].l2;
      for (Index a = 0; a < memory; ++a) {
        const double scaled = curvature * (trail_[a + 1][k] - trail_[a][k]);
        for (Index b = a; b < memory; ++b) {
          products[(a * memory) + b] += scaled * (trail_[b + 1][k] - trail_[b][k]);
        }
      }
    }
    for (Index a = 0; a < memory; ++a) products[a * (memory + 1)] *= 1 + 1e-12;
    Cholesky factor;
    if (!factor.factor(products, memory, *team_)) return {};
    std::vector<double> shares(memory, 1);
    factor.solve(shares);
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= total;
    return shares;
  }

  /// Jumps to the same mixture of the last points, if the objective is lower there.
  void extrapolate() {
    const std::vector<double> shares = cancelling_shares();
    if (shares.empty()) return;
    std::vector<double> targets(x_.begin(), x_.end());
    std::vector<double> steps(x_.size());
    double change = 0;
    double level = 0;
    for (Index k = 0; k < std::ssize(x_); ++k) {
      const Term& term = terms_[k];
      if (!term.is_free(x_[k])) continue;
      double step = 0;
      for (Index a = 0; a < memory; ++a) step += shares[a] * (trail_[a + 1][k] - x_[k]);
      targets[k] = term.moved(x_[k], step);
      steps[k] = targets[k] - x_[k];
      change += steps[k] * term.free_slope(x_[k], term.l2 * steps[k] / 2);
      level += steps[k] * problem_->frames[k].rest;
    }
    std::vector<double> image(u_.size());
    add_columns(*problem_->columns, problem_->set, problem_->frames, steps, image.data(), *team_);
    for (Index i = 0; i < std::ssize(u_); ++i) {
      const double centred = image[i] - level;
      change += centred * (u_[i] + (problem_->weights[i] * centred / 2));
    }
    if (!(change < 0)) return;
    for (Index i = 0; i < std::ssize(u_); ++i) u_[i] += problem_->weights[i] * image[i];
    for (Index k = 0; k < std::ssize(x_); ++k) move(lane_, k, targets[k]);
  }

  const ColumnQuadratic* problem_;
  std::span<const Term> terms_;
  std::span<double> x_;
  std::span<double> u_;
  const Team* team_;
  Lane lane_;
  std::vector<Index> lengths_;
  bool may_halve_ = problem_->columns->sparse();
  Point start_;
  Point other_u_;
  double work_ = 0;
  std::vector<std::vector<double>> trail_;
};

}  // namespace

Effort minimise_by_columns(const ColumnQuadratic& quadratic, std::span<const Term> terms,
                           std::span<double> x, std::span<double> row_slopes,
                           double* intercept_move, const Team& team, const Budget& budget) {
  ColumnDescent descent(quadratic, terms, x, row_slopes, team);
  const Effort effort = descent.run(budget);
  const double move = descent.settle_intercept();
  if (intercept_move != nullptr) *intercept_move = move;
  return effort;
}

}  // namespace pyoptim::coordinate
