#include "solvers/smo/error_ledger.hpp"

#include <cmath>

#include "linalg/vectors.hpp"

namespace pyoptim::smo {
namespace {

constexpr double exact_roundoff = unit_roundoff<double>;
// How much more than a single rounding a float64 sum over a tile loses, for each term.
constexpr double summation_growth = 8;

double square(double x) { return x * x; }

}  // namespace

ErrorLedger::ErrorLedger(const Problem& problem, const KernelMatrix<double>& exact,
                         const std::vector<RowRounding>& rounding, double roundoff,
                         const Team& team)
    : problem_(&problem),
      rounding_(&rounding),
      roundoff_(roundoff),
      exact_(exact, team),
      bounds_(problem.rows.size()),
      checked_values_(problem.rows.size()) {
  if (problem.base != nullptr) {
    bounds_ = problem.base->errors;
    checked_values_ = problem.base->checked_values;
  }
  const auto count = static_cast<double>(problem.rows.size());
  for (Index id = 0; id < std::ssize(problem.rows); ++id) {
    const Sensitivity& sensitivity = rounding[problem.rows[id]].sensitivity;
    typical_row_ += sensitivity.as_row / count;
    squared_values_ += square(checked_values_[id] * sensitivity.as_column);
    if (problem.base != nullptr) record_move(id, checked_values_[id], problem.base->values[id]);
    typical_target_ += std::abs(problem.targets[id]) / count;
  }
}

void ErrorLedger::welcome_guests() {
  bounds_.resize(problem_->rows.size());
  checked_values_.resize(problem_->rows.size());
}

void ErrorLedger::record_move(Index id, double from, double to) {
  if (from == to) return;
  const double weight = square(rounding(id).sensitivity.as_column);
  const double checked = checked_values_[id];
  squared_values_ += weight * (square(to) - square(from));
  squared_shift_ += weight * (square(to - checked) - square(from - checked));
  squared_steps_ += weight * square(to - from);
}

double ErrorLedger::noise() const {
  const double tiles = roundoff_ * std::sqrt(std::abs(squared_shift_));
  const double floor = exact_roundoff * std::sqrt(std::abs(squared_values_));
  return (typical_row_ * (tiles + floor)) + (2 * exact_roundoff * typical_target_);
}

template <class Weight>
double ErrorLedger::mass(const Weight& weight) const {
  std::vector<RoundingTerm> terms;
  for (Index id = 0; id < std::ssize(bounds_); ++id) {
    if (const double size = weight(id); size != 0) {
      terms.push_back({rounding(id).key, size * rounding(id).sensitivity.as_column});
    }
  }
  return rounding_mass(terms);
}

void ErrorLedger::settle_moves(std::span<const Variable> variables) {
  // A kernel value's error cancels when a step is taken back. The rounding of each sum does not.
  const double summing = exact_roundoff * summation_growth * std::sqrt(squared_steps_);
  const double moves =
      summing +
      (roundoff_ * mass([&](Index id) { return variables[id].value - checked_values_[id]; }));
  const double storing = exact_roundoff * std::sqrt(static_cast<double>(updates_));
  for (Index id = 0; id < std::ssize(variables); ++id) {
    const double size = std::abs(problem_->targets[id]) + std::abs(variables[id].residual);
    bounds_[id] +=
        error_margin * distrust_ * ((rounding(id).sensitivity.as_row * moves) + (storing * size));
    checked_values_[id] = variables[id].value;
  }
  squared_shift_ = squared_steps_ = 0;
  updates_ = 0;
}

std::vector<Index> ErrorLedger::doubtful(std::span<const Variable> variables) const {
  const Geometry& geometry = problem_->geometry;
  Extremes certain;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    certain.include(geometry, variables[id], -bounds_[id]);
  }
  std::vector<Index> ids;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    const Variable& v = variables[id];
    if (bounds_[id] > 0 && (geometry.gain(v) + bounds_[id] > certain.gain[geometry.up_side(v)] ||
                            geometry.cost(v) - bounds_[id] < certain.cost[geometry.down_side(v)])) {
      ids.push_back(id);
    }
  }
  return ids;
}

/// The support vectors, if their errors could add more than `allowed` to the objective.
std::vector<Index> ErrorLedger::blurring_objective(std::span<const Variable> variables,
                                                   double allowed) const {
  std::vector<Index> ids;
  double squares = 0;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    if (variables[id].value == 0 || bounds_[id] == 0 || variables[id].low == guest.low) continue;
    ids.push_back(id);
    squares += square(variables[id].value * bounds_[id]);
  }
  return std::sqrt(squares) > allowed ? ids : std::vector<Index>();
}

void ErrorLedger::recompute(Indices ids, std::span<const double> floors,
                            std::span<Variable> variables) {
  std::vector<Index> columns;
  std::vector<double> weights;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    if (variables[id].value == 0) continue;
    columns.push_back(problem_->rows[id]);
    weights.push_back(variables[id].value);
  }
  std::vector<double> sums(ids.size());
  exact_.multiply_overlapping(gather(problem_->rows, ids), columns, weights, sums);
  double excess = 0;
  const double* sum = sums.data();
  for (const Index id : ids) {
    const double residual = problem_->targets[id] - *sum++;
    excess = std::max(excess, std::abs(residual - variables[id].residual) /
                                  (bounds_[id] + (error_margin * floors[id])));
    variables[id].residual = residual;
    bounds_[id] = 0;
  }
  if (excess <= 1) return;
  distrust_ *= 2 * excess;
  for (double& bound : bounds_) bound *= 2 * excess;
}

Verdict ErrorLedger::verify(std::span<Variable> variables, const Accuracy& accuracy) {
  settle_moves(variables);
  const double whole = mass([&](Index id) { return variables[id].value; });
  std::vector<double> floors(variables.size());
  for (Index id = 0; id < std::ssize(variables); ++id) {
    floors[id] = exact_roundoff *
                 ((rounding(id).sensitivity.as_row * whole) + std::abs(problem_->targets[id]));
  }
  for (auto ids = doubtful(variables); !ids.empty(); ids = doubtful(variables)) {
    recompute(ids, floors, variables);
  }
  // The floors count in full on both ends of a pair, since the extremes pick out the worst errors.
  Extremes found;
  Extremes feared;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    found.include(problem_->geometry, variables[id]);
    feared.include(problem_->geometry, variables[id], floors[id]);
  }
  const Verdict verdict{found, feared.violation() - found.violation(), feared};
  if (found.violation() <= accuracy.violation + verdict.floor) {
    recompute(blurring_objective(variables, accuracy.blur), floors, variables);
  }
  return verdict;
}

}  // namespace pyoptim::smo
