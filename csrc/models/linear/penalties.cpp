#include "models/linear/penalties.hpp"

#include "objective/losses.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::linear {

void check_options(const LinearOptions& options, Index classes, Index columns) {
  using enum LossType;
  const LossType type = options.loss.type;
  require(classes > 0 ? type == logistic || type == hinge || type == squared_hinge
                      : type == epsilon_insensitive || type == squared_epsilon_insensitive,
          "Classes need the logistic, hinge or squared hinge loss, and values an insensitive one.");
  require(options.loss.width >= 0 && std::isfinite(options.loss.width),
          "epsilon must be finite and not negative.");
  require(options.l1_ratio >= 0 && options.l1_ratio <= 1, "l1_ratio must be from 0 to 1.");
  require(options.tolerance >= 0, "tol must not be negative.");
  require(options.max_iterations >= 0, "max_iter must not be negative.");
  const double scaling = options.intercept_scaling.value_or(1);
  require(scaling > 1e-150 && scaling < 1e150, "intercept_scaling must be above 0, and finite.");
  const auto factors = options.penalty_factors;
  require(factors.empty() || std::ssize(factors) == columns,
          "There must be a penalty factor for each of the ", columns, " columns.");
  for (const double factor : factors) {
    require(factor >= 0 && std::isfinite(factor),
            "Penalty factors must be finite and not negative.");
  }
  require(traits_of(options.loss).smooth ||
              (options.l1_ratio == 0 && std::ranges::count(factors, 0) == 0),
          "A loss with a kink needs an L2 penalty on every column. Use its squared form.");
}

Coordinates::Coordinates(Shards& shards, const LinearOptions& options, const Extent& extent,
                         double total_weight, bool unpenalised)
    : options_(&options) {
  const bool centred = options.fit_intercept && !options.intercept_scaling;
  if (!centred && !options.standardize) return;
  const Index columns = extent.columns;
  centre_ = shards.column_sums();
  for (double& entry : centre_) entry /= total_weight;
  const bool measures =
      options.standardize || unpenalised || std::ranges::count(options.penalty_factors, 0) > 0;
  // The second round starts from the exact means, so that nothing cancels.
  for (int round = 0; measures && round < 2; ++round) {
    const Point sums = shards.deviations(centre_);
    spreads_.resize(columns);
    bool cancelled = false;
    for (Index j = 0; j < columns; ++j) {
      const double shift = sums[j] / total_weight;
      const double variance = (sums[columns + j] / total_weight) - (shift * shift);
      require(std::isfinite(variance), "The squares of column ", name_of(extent.names, j),
              " overflow. Scale it down.");
      cancelled = cancelled || shift * shift > 10 * variance;
      centre_[j] += shift;
      const double spread = std::sqrt(std::max(variance, 0.0));
      spreads_[j] = spread > 4 * unit_roundoff<double> * std::abs(centre_[j]) ? spread : 0;
    }
    if (!cancelled) break;
  }
  if (!centred) centre_.clear();
}

std::pair<double, double> Coordinates::weighting_of(Index slot, const ModelShape& shape) const {
  if (slot == shape.columns) {
    return {options_->intercept_scaling ? 1 : 0, 1 / options_->intercept_scaling.value_or(1)};
  }
  return {options_->penalty_factors.empty() ? 1 : options_->penalty_factors[slot],
          options_->standardize && spreads_[slot] > 0 ? spreads_[slot] : 1};
}

Problem Coordinates::problem(RowSum& sum, double strength) const {
  const ModelShape shape = sum.shape();
  const double ratio = options_->l1_ratio;
  Problem problem{&sum,
                  options_->loss,
                  Point(ratio > 0 && strength > 0 ? shape.size() : 0),
                  Point(shape.size()),
                  {}};
  // Most often all columns have one penalty, which is then worked out for the last alone.
  const bool alike = options_->penalty_factors.empty() && spreads_.empty() && strength > 0;
  const Index first = alike ? shape.columns - 1 : 0;
  for (Index slot = first; slot < shape.slots(); ++slot) {
    const auto [share, unit] = weighting_of(slot, shape);
    const double factor = strength * share;
    double l2 = factor * (1 - ratio) * unit * unit;
    require(std::isfinite(l2 + (factor * unit)) && (l2 > 1e-300 || factor * (1 - ratio) == 0),
            "The penalty overflows or underflows. Bring C and the weights nearer to 1.");
    // Only rounding pulls on its weight, which a penalty must hold at zero.
    if (redundant(slot)) l2 += 1 + std::min(centre_[slot] * centre_[slot], 1e300);
    for (Index v = slot * shape.outputs; v < (slot + 1) * shape.outputs; ++v) {
      if (!problem.l1.empty()) problem.l1[v] = factor * ratio * unit;
      problem.l2[v] = l2;
      if (factor == 0 && !redundant(slot)) problem.free.push_back(v);
    }
  }
  for (Point* strengths : {&problem.l1, &problem.l2}) {
    if (strengths->empty()) continue;
    std::fill_n(strengths->begin(), first * shape.outputs, (*strengths)[first * shape.outputs]);
  }
  return problem;
}

Point Coordinates::variables_of(const LinearModel& model, Index first,
                                const ModelShape& shape) const {
  const auto [columns, outputs, intercept] = shape;
  Point x(shape.size());
  for (Index k = 0; k < outputs; ++k) {
    const auto weights = std::span(model.weights).subspan((first + k) * columns, columns);
    for (Index j = 0; j < columns; ++j) x[(j * outputs) + k] = redundant(j) ? 0 : weights[j];
    if (intercept) x[(columns * outputs) + k] = model.intercepts[first + k] + dot(centre_, weights);
  }
  if (options_->l1_ratio == 0) newton::remove_common_shift(x, outputs);
  return x;
}

LinearModel Coordinates::model_of(const Point& x, const ModelShape& shape) const {
  const auto [columns, outputs, intercept] = shape;
  LinearModel model{Point(columns * outputs), Point(outputs)};
  for (Index j = 0; j < columns; ++j) {
    if (redundant(j)) continue;
    for (Index k = 0; k < outputs; ++k) model.weights[(k * columns) + j] = x[(j * outputs) + k];
  }
  for (Index k = 0; intercept && k < outputs; ++k) {
    const auto weights = std::span(model.weights).subspan(k * columns, columns);
    model.intercepts[k] = x[(columns * outputs) + k] - dot(centre_, weights);
  }
  if (!centre_.empty()) newton::remove_common_shift(model.intercepts, outputs);
  return model;
}

}  // namespace pyoptim::linear
