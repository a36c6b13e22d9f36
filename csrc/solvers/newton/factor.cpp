#include "solvers/newton/factor.hpp"

#include "base/errors.hpp"

namespace pyoptim::newton {
namespace {

Point diagonal_of(const Table& square) {
  Point diagonal(square.rows);
  for (Index a = 0; a < square.rows; ++a) diagonal[a] = square(a, a);
  return diagonal;
}

/// Whether float32 has neither overflowed nor lost a column that the ridge does not cover.
bool fits_single_precision(const Point& diagonal, std::span<const double> ridge,
                           Indices variables) {
  const double faint = 1e-25 * largest_magnitude(diagonal);
  for (Index a = 0; a < std::ssize(diagonal); ++a) {
    if (!std::isfinite(diagonal[a]) || diagonal[a] + ridge[variables[a]] <= faint) return false;
  }
  return true;
}

/// No gradient asks all outputs to move together, so that direction may be given any curvature.
void stiffen_common_shift(Table& hessian, Indices variables, Index outputs) {
  for (Index first = 0; outputs > 1 && first + outputs <= std::ssize(variables); ++first) {
    const Index last = first + outputs - 1;
    if (variables[first] % outputs != 0 || variables[last] != variables[first] + outputs - 1)
      continue;
    double stiffness = 0;
    for (Index a = first; a <= last; ++a) stiffness += hessian(a, a) / (outputs * outputs);
    for (Index b = first; b <= last; ++b) {
      for (Index a = first; a <= last; ++a) hessian(a, b) += stiffness;
    }
  }
}

}  // namespace

void remove_common_shift(std::span<double> vector, Index outputs) {
  for (auto first = vector.begin(); outputs > 1 && first != vector.end(); first += outputs) {
    const double mean = std::reduce(first, first + outputs) / outputs;
    for (Index k = 0; k < outputs; ++k) first[k] -= mean;
  }
}

void require_finite_curvature(std::span<const double> diagonal) {
  require(std::ranges::all_of(diagonal, [](double value) { return std::isfinite(value); }),
          "The squares of the data overflow. Scale it down.");
}

BlockFactor::BlockFactor(LossSum& sum, std::span<const double> ridge, std::vector<Index> variables,
                         const HessianEffort& effort, const Team& team)
    : variables_(std::move(variables)), added_(variables_.size()) {
  const Index size = std::ssize(variables_);
  // Keeps rounding from driving unpenalised weights along a direction that changes nothing.
  constexpr double unpenalised = 1e-13;
  double fraction = effort.single_precision ? 1e-6 : 1e-15;
  Table hessian = sum.hessian(variables_, effort);
  if (effort.single_precision && !fits_single_precision(diagonal_of(hessian), ridge, variables_)) {
    hessian = sum.hessian(variables_, {effort.share, false});
  }
  stiffen_common_shift(hessian, variables_, sum.shape().outputs);
  const Point diagonal = diagonal_of(hessian);
  require_finite_curvature(diagonal);
  // A variable with no curvature takes over the direction, and the line search finds how far.
  const double flat = largest_magnitude(diagonal) > 0 ? largest_magnitude(diagonal) : 1;
  for (;; fraction *= 30) {
    require(fraction < 1e300, "The Hessian is not finite.");
    for (Index a = 0; a < size; ++a) {
      const double own = diagonal[a] + ridge[variables_[a]];
      const double share = ridge[variables_[a]] > 0 ? fraction : fraction + unpenalised;
      added_[a] = own != 0 ? share * std::abs(diagonal[a]) : share * flat;
      hessian(a, a) = own + added_[a];
    }
    if (factor_.factor(hessian.values, size, team)) return;
  }
}

void BlockFactor::solve(std::span<double> b) const {
  Point own(variables_.size());
  for (Index a = 0; a < std::ssize(own); ++a) own[a] = b[variables_[a]];
  factor_.solve(own);
  for (Index a = 0; a < std::ssize(own); ++a) b[variables_[a]] = own[a];
}

double BlockFactor::damping(std::span<const double> x) const {
  double sum = 0;
  for (Index a = 0; a < std::ssize(added_); ++a)
    sum += added_[a] * x[variables_[a]] * x[variables_[a]];
  return sum;
}

}  // namespace pyoptim::newton
