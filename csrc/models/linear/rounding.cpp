#include "models/linear/rounding.hpp"

#include "models/linear/gap.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim::linear {
namespace {

struct Residual {
  double value;
  /// The mean error of computing it plainly in float64.
  double doubt;
};

/// y less the prediction, as if in twice the precision. `unit` is about the size of a target.
Residual residual_of(const Rows& rows, Index row, double y, const LinearModel& model, double unit) {
  const double shrinking = 1 / unit;
  double sum = 0;
  double lost = 0;
  double squares = 0;
  const auto add = [&](double term) {
    const double next = sum + term;
    const double added = next - sum;
    lost += (sum - (next - added)) + (term - added);
    sum = next;
  };
  rows.for_entries(row, [&](Index j, double entry) {
    const double term = entry * model.weights[j];
    if (term == 0) return;
    lost += std::fma(entry, model.weights[j], -term);
    add(term);
    // Errors add up at random, and a sum over vector lanes has smaller partial sums than this one.
    const double size = shrinking * (std::abs(term) + (std::abs(sum) / 4));
    squares += size * size;
  });
  add(model.intercepts[0]);
  add(-y);
  return {-(sum + lost), unit_roundoff<double> / 3 * unit * std::sqrt(squares)};
}

}  // namespace

double reach_of_rounding(const Problem& problem, const Point& x, const Point& centre) {
  // The terms of a prediction can be far larger than their sum.
  constexpr double cancellation = 1e5;
  double size = problem.band + (problem.sum->shape().intercept ? std::abs(x.back()) : 0);
  for (Index j = 0; j < std::ssize(centre); ++j) size += std::abs(centre[j] * x[j]);
  return cancellation * unit_roundoff<double> * problem.sum->workload().rows * size;
}

Standing standing_as_returned(const Problem& problem, const Outcome& outcome,
                              const LinearModel& model) {
  RowLosses& losses = *problem.sum->local();
  const RowTerms& terms = losses.terms();
  const losses::Rounded loss = terms.rounded();
  Standing found{outcome.standing.penalty, outcome.standing.penalty, 0};
  Point slopes(losses.count());
  for (Index i = 0; i < losses.count(); ++i) {
    if (i % 256 == 0) losses.team().poll();
    const Index row = losses.members()[i];
    const double y = terms.targets[i];
    const double weight = terms.weights[i];
    const double dual = outcome.dual[row];
    const auto cost = [&](double residual) {
      const double beyond = shrink(residual, loss.width);
      return weight * std::max(loss.least(y) * beyond, loss.most(y) * beyond);
    };
    const auto [residual, doubt] = residual_of(losses.rows(), row, y, model, problem.band);
    found.value += cost(residual);
    // The loss is convex, so this mean is never below it.
    found.gap +=
        ((cost(residual - doubt) + cost(residual + doubt)) / 2) - loss.support(0, residual, dual);
    slopes[i] = -dual;
  }
  // The solver's gap bounds the variables' part too, and may come from a better dual point.
  const double before = outcome.standing.gap;
  found.gap += std::min(ridge_gap(problem, outcome.x, losses.gradient_for(slopes)), before);
  found.gap = std::max(found.gap, before);
  return found;
}

}  // namespace pyoptim::linear
