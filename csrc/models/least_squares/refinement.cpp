#include "models/least_squares/refinement.hpp"

namespace pyoptim::least_squares {
namespace {

constexpr Index most_passes = 40;

struct Correction {
  /// Relative to the terms of the residual: the change in A w, and the change in w.
  double of_fit;
  double of_weights;
};

Correction correct(const Design& design, const Echelon& factor, const Sweep& found, Index trial,
                   Trials& trials) {
  std::vector<double> step = reduce_descent(factor, found.descents.column(trial));
  const double fit_change = std::sqrt(dot(step, step));
  solve_upper(factor.upper, step);
  double weight_change = 0;
  double intercept_change = found.mean_residuals[trial];
  for (Index k = 0; k < factor.rank(); ++k) {
    const Index j = factor.order[k];
    trials.weights(j, trial) += step[k];
    intercept_change -= (design.shifts[j] + design.drifts[j]) * step[k];
    weight_change = std::max(weight_change, std::abs(step[k]) * design.spreads[j]);
  }
  trials.intercepts[trial] += intercept_change;
  const double size = term_size(design, trials, trial);
  return {fit_change / size, weight_change / size};
}

}  // namespace

std::vector<double> reduce_descent(const Echelon& factor, std::span<const double> descent) {
  std::vector<double> reduced(factor.rank());
  for (Index k = 0; k < factor.rank(); ++k) reduced[k] = descent[factor.order[k]];
  solve_upper_transposed(factor.upper, reduced);
  return reduced;
}

Trials first_trials(const Problem& problem, const Echelon& factor) {
  Trials trials = problem.zero_trials();
  if (!problem.products) return trials;
  const Index size = problem.design.columns();
  const Index count = problem.targets.columns();
  const Sweep known{problem.products->gram.block(size, size, count), std::vector<double>(count)};
  for (Index t = 0; t < count; ++t) correct(problem.design, factor, known, t, trials);
  return trials;
}

Accuracy refine(const Problem& problem, const Echelon& factor, Arithmetic arithmetic,
                Trials& trials, const Team& team) {
  const Design& design = problem.design;
  const bool exact = arithmetic == Arithmetic::exact;
  // A plain pass gains at least four digits, or else exact ones follow.
  const double negligible = exact ? 4 * unit_roundoff<double> : 1e-12;
  const Index count = trials.weights.columns;
  std::vector<Correction> last(count, {infinity, infinity});
  std::vector<std::uint8_t> settled(count);
  Accuracy accuracy;
  for (; accuracy.passes < most_passes && std::ranges::count(settled, 0) > 0; ++accuracy.passes) {
    const Sweep found = exact ? exact_sweep(design, trials, problem.options.fit_intercept, team)
                              : sweep(design, trials, team);
    accuracy.squares = found.squares;
    team.for_each(count, 1.0 * count * factor.rank() * factor.rank(), [&](Index t, int) {
      if (settled[t] != 0) return;
      const Correction made = correct(design, factor, found, t, trials);
      const bool gaining = made.of_weights > negligible && made.of_fit < last[t].of_fit / 2;
      settled[t] = gaining ? 0 : 1;
      last[t] = made;
    });
  }
  for (const Correction& made : last)
    accuracy.optimality = std::max(accuracy.optimality, made.of_fit);
  return accuracy;
}

}  // namespace pyoptim::least_squares
