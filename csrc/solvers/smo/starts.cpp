#include "solvers/smo/starts.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace pyoptim::smo {
namespace {

constexpr Index smallest_share = 250;
constexpr double share_of_rows = 0.2;

/// Moves variables, in that order, until one side has `missing` more mass. Returns what is left.
double shift_mass(Problem& problem, int side, double missing, Indices order) {
  const double sign = side == 0 ? 1 : -1;
  for (const Index id : order) {
    const double size = sign * problem.start[id];
    if (missing == 0) break;
    if (size < 0) continue;
    const double room = side == 0 ? problem.high[id] : -problem.low[id];
    const double next = moved(size, missing, missing > 0 ? room : 0);
    const double rest = missing - (next - size);
    // What rounding leaves over would only make another support vector.
    missing = std::abs(rest) > 1e-13 * std::max(size, next) && rest * missing > 0 ? rest : 0;
    problem.start[id] = sign * next;
  }
  return missing;
}

void clip_start(Problem& problem) {
  for (std::size_t id = 0; id < problem.start.size(); ++id) {
    double& value = problem.start[id];
    if (value != 0) value = moved(0, value, value > 0 ? problem.high[id] : problem.low[id]);
  }
}

void set_masses(Problem& problem, const Masses& found, const Masses& wanted) {
  std::vector<Index> free;
  for (Index id = 0; id < std::ssize(problem.start); ++id) {
    const double value = problem.start[id];
    if (value != 0 && problem.low[id] < value && value < problem.high[id]) free.push_back(id);
  }
  // Taking away comes first, since it makes room.
  for (const bool adding : {false, true}) {
    for (int side = 0; side < 2; ++side) {
      double missing = wanted[side] - found[side];
      if (std::abs(missing) <= start_accuracy * wanted[side] || (missing > 0) != adding) continue;
      missing = shift_mass(problem, side, missing, free);
      if (missing != 0)
        shift_mass(problem, side, missing, index_range(0, std::ssize(problem.start)));
    }
  }
}

/// The residuals of all rows under a rough solution on some of them.
std::vector<double> rough_residuals(const Problem& problem, const Masses& masses, Solver& solver,
                                    const Session& session) {
  Problem part;
  part.geometry = problem.geometry;
  part.unit = problem.unit;
  Random random(problem.rows.size());
  for (std::size_t id = 0; id < problem.rows.size(); ++id) {
    if (random.uniform() >= share_of_rows) continue;
    part.rows.push_back(problem.rows[id]);
    part.targets.push_back(problem.targets[id]);
    part.low.push_back(problem.low[id]);
    part.high.push_back(problem.high[id]);
  }
  const double share =
      std::min(masses_of(part.high)[0] / masses_of(problem.high)[0],
               masses[1] > 0 ? masses_of(part.low)[1] / masses_of(problem.low)[1] : 1);
  // It is a guess, so it reports to nobody and has a budget.
  SmoOptions options;
  options.tolerance = 0.03 * std::max(target_range(part), problem.unit ? 0.0 : 1.0);
  options.tolerance = std::max(options.tolerance, 10 * session.options->tolerance);
  options.max_iterations = 5 * std::ssize(part.rows);
  const Control unobserved;
  Monitor monitor(unobserved);
  const Session quiet{&options, &monitor, session.team, 0, {}, true};
  spread_start(part, {share * masses[0], share * masses[1]}, solver, quiet);
  const std::vector<double> values = solver.solve(part, quiet).state.values;

  std::vector<Index> columns;
  std::vector<double> weights;
  for (std::size_t id = 0; id < values.size(); ++id) {
    if (values[id] == 0) continue;
    columns.push_back(part.rows[id]);
    weights.push_back(values[id]);
  }
  std::vector<double> residuals = solver.estimate(problem.rows, columns, weights, *session.team);
  std::ranges::transform(problem.targets, residuals, residuals.begin(), std::minus());
  return residuals;
}

}  // namespace

Masses masses_of(std::span<const double> values) {
  // Summed with compensation, since a start's equality is only ever as good as these.
  Masses sums{};
  Masses lost{};
  for (const double value : values) {
    if (value == 0) continue;
    const int side = value < 0 ? 1 : 0;
    const double term = std::abs(value) - lost[side];
    const double next = sums[side] + term;
    lost[side] = std::isfinite(next) ? (next - sums[side]) - term : 0;
    sums[side] = next;
  }
  return sums;
}

void repair_start(Problem& problem, const Masses& masses) {
  clip_start(problem);
  set_masses(problem, masses_of(problem.start), masses);
}

void balance_start(Problem& problem) {
  clip_start(problem);
  const Masses found = masses_of(problem.start);
  const double mass = std::ranges::min(found);
  set_masses(problem, found, {mass, mass});
}

void spread_start(Problem& problem, const Masses& masses, Solver& solver, const Session& session) {
  const Index count = std::ssize(problem.rows);
  const std::vector<double> scores = static_cast<double>(count) * share_of_rows >= smallest_share
                                         ? rough_residuals(problem, masses, solver, session)
                                         : problem.targets;
  std::vector<Index> order = index_range(0, count);
  std::ranges::sort(order, {}, [&](Index id) { return std::pair(-scores[id], scramble(id)); });
  problem.start.assign(count, 0.0);
  shift_mass(problem, 0, masses[0], order);
  std::ranges::reverse(order);
  shift_mass(problem, 1, masses[1], order);
  repair_start(problem, masses);  // counting down over many rows loses digits
}

}  // namespace pyoptim::smo
