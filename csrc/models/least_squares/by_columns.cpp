#include "base/errors.hpp"
#include "models/least_squares/nonnegative.hpp"
#include "models/least_squares/refinement.hpp"
#include "models/least_squares/shortener.hpp"

namespace pyoptim::least_squares {
namespace {

/// Up to this many entries, the last digits cost a fraction of a millisecond.
constexpr double small_problem = 8192;
constexpr double largest_last_correction = 1e-10;

/// Refines, and sets the intercepts.
Accuracy finish(const Problem& problem, const Echelon& factor, bool by_qr, Trials& trials,
                const Team& team) {
  Accuracy plain = refine(problem, factor, Arithmetic::plain, trials, team);
  set_intercepts(problem.design, trials);
  const bool small = problem.design.entries() * problem.targets.columns() <= small_problem;
  if (!by_qr && !small && plain.optimality <= largest_last_correction) return plain;
  Accuracy exact = refine(problem, factor, Arithmetic::exact, trials, team);
  exact.passes += plain.passes;
  return exact;
}

/// Columns that are nearly at right angles leave refinement nothing to mend. Nothing if they are
/// not, or if the fit is so close that its residual would be lost in the products' rounding.
std::optional<Accuracy> unrefined_accuracy(const Problem& problem, const Echelon& factor,
                                           const Trials& trials) {
  if (!problem.products) return std::nullopt;
  const auto& [gram, cancellation] = *problem.products;
  const Index size = problem.design.columns();
  const double rounding = 32 * unit_roundoff<double> * cancellation;
  Accuracy accuracy{{}, rounding / std::pow(least_singular_value(factor), 2), 0};
  if (!(accuracy.optimality <= 5e-13)) return std::nullopt;
  for (Index t = 0; t < trials.weights.columns; ++t) {
    const auto products = gram.column(size + t);
    accuracy.squares.push_back(products[size + t] - dot(trials.weights.column(t), products));
    if (!(accuracy.squares[t] > 1e-3 * products[size + t])) return std::nullopt;
  }
  return accuracy;
}

Solution solve_independent(const Problem& problem, const ColumnFactor& factor, const Team& team) {
  Trials trials = first_trials(problem, factor.echelon);
  if (auto accuracy = unrefined_accuracy(problem, factor.echelon, trials)) {
    set_intercepts(problem.design, trials);
    return {std::move(trials), std::move(*accuracy)};
  }
  Accuracy accuracy = finish(problem, factor.echelon, factor.by_qr, trials, team);
  return {std::move(trials), std::move(accuracy)};
}

Solution solve_shortest(const Problem& problem, const ColumnFactor& factor, const Team& team) {
  const Shortener shortener(problem.design, factor, team);
  const auto shorten = [&](Table& weights) {
    team.for_each(weights.columns, 2.0 * weights.columns * factor.echelon.upper.values.size(),
                  [&](Index t, int) { shortener.shorten(weights.column(t)); });
  };
  Trials trials = first_trials(problem, factor.echelon);
  const Index passes = refine(problem, factor.echelon, Arithmetic::plain, trials, team).passes;
  shorten(trials.weights);
  const std::vector<double> rough = trials.weights.values;
  Accuracy accuracy = finish(problem, factor.echelon, factor.by_qr, trials, team);
  accuracy.passes += passes;
  // The last corrections are small in the fit, but on a column of tiny scale they can be long.
  std::vector<double>& values = trials.weights.values;
  std::ranges::transform(values, rough, values.begin(), std::minus());
  shorten(trials.weights);
  std::ranges::transform(values, rough, values.begin(), std::plus());
  set_intercepts(problem.design, trials);
  return {std::move(trials), std::move(accuracy)};
}

Solution solve_positive(const Problem& problem, const ColumnFactor& factor, const Team& team) {
  const Design& design = problem.design;
  const std::vector<double> noise = problem.noise();
  Solution solution{problem.zero_trials(), {{}, 0, 1}};
  const Table descents = sweep(design, solution.trials, team).descents;
  for (Index t = 0; t < descents.columns; ++t) {
    const std::vector<double> target = reduce_descent(factor.echelon, descents.column(t));
    const auto found = solve_nonnegative(factor.echelon, target, noise, design.scales, team);
    Trials trial{{design.columns(), 1, found.weights}, &problem.targets, t};
    Accuracy accuracy = finish(problem, found.support, factor.by_qr, trial, team);
    // Refinement can carry a weight that should be zero across it. Then the rest do without it.
    for (Echelon support = found.support; std::ranges::min(trial.weights.values) < 0;) {
      const auto lowest = std::ranges::min_element(trial.weights.values);
      *lowest = 0;
      const auto place = std::ranges::find(support.order, lowest - trial.weights.values.begin());
      move_behind(support, place - support.order.begin(), support.rank(), team);
      support.upper = support.upper.block(support.rank() - 1, 0, support.rank() - 1);
      accuracy = finish(problem, support, factor.by_qr, trial, team);
    }
    std::ranges::copy(trial.weights.values, solution.trials.weights.column(t).begin());
    solution.trials.intercepts[t] = trial.intercepts[0];
    solution.accuracy.squares.push_back(accuracy.squares[0]);
    solution.accuracy.optimality = std::max(solution.accuracy.optimality, accuracy.optimality);
    solution.accuracy.passes += accuracy.passes;
    if (!found.optimal) solution.status = Status::stalled;
  }
  return solution;
}

}  // namespace

Solution solve_by_columns(const Problem& problem, const Team& team) {
  ColumnFactor factor = factor_columns(problem, team);
  const auto solve_free = factor.combinations.columns > 0 ? solve_shortest : solve_independent;
  Solution solution =
      (problem.options.positive ? solve_positive : solve_free)(problem, factor, team);
  if (solution.accuracy.optimality > largest_last_correction) solution.status = Status::stalled;
  solution.message =
      solution.status == Status::converged
          ? text("Solved by ", factor.by_qr ? "QR" : "Cholesky", " on the columns",
                 solution.accuracy.passes > 0 ? ", and refined." : ".")
          : text(
                "The columns are so nearly dependent that rounding kept the solution from "
                "settling; the last correction was ",
                solution.accuracy.optimality, ". Raise tol to treat them as dependent.");
  Table& upper = factor.echelon.upper;
  for (Index k = 0; k < upper.columns; ++k) {
    for (double& value : upper.column(k)) value /= problem.design.scales[factor.echelon.order[k]];
  }
  solution.factor = std::move(upper);
  return solution;
}

}  // namespace pyoptim::least_squares
