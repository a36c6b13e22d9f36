#include "models/linear/row_space.hpp"

#include "linalg/echelon.hpp"
#include "linalg/gram_matrix.hpp"
#include "models/linear/gap.hpp"
#include "models/linear/rounding.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/iterate.hpp"

namespace pyoptim::linear {
namespace {

bool suits(const Problem& problem, const RowLosses& losses) {
  const ModelShape shape = losses.shape();
  const auto ridge = std::span(problem.l2).first(shape.columns * shape.outputs);
  const Index affordable = shape.outputs > 1 ? 2000 : 1000;
  return !losses.rows().sparse() && 3 * losses.count() <= shape.columns &&
         losses.count() <= affordable && ridge[0] > 0 &&
         std::ranges::count(ridge, ridge[0]) == std::ssize(ridge);
}

/// Reads blocks of the centred members.
auto source_of(const RowLosses& losses) {
  Point centre = losses.centre();
  centre.resize(losses.rows().columns());
  return [&losses, centre = std::move(centre)](Interval members, Interval columns, auto* out) {
    for (Index i = members.begin; i < members.end; ++i, out += columns.size()) {
      losses.rows().read_dense(losses.members()[i], columns.begin, columns.size(),
                               &centre[columns.begin], 1, out);
    }
  };
}

/// Slower than a factor of their products, but true to rounding however nearly dependent they are.
ShortestSolver reflect_members(const RowLosses& losses) {
  Table members{losses.rows().columns(), losses.count()};
  source_of(losses)({0, members.columns}, {0, members.rows}, members.values.data());
  return {members, losses.team()};
}

/// Of the centred members, with products in T. False if they are out of its range.
template <class T>
bool factor_products(const RowLosses& losses, Cholesky& factor) {
  Table products = later_products<T>(losses.count(), losses.rows().columns(), 0, source_of(losses),
                                     losses.team());
  mirror_upper(products);
  for (Index i = 0; i < products.rows; ++i) {
    if (!(products(i, i) < 1e200) || products(i, i) < 1e-25) return false;
    products(i, i) *= sizeof(T) == 4 ? 1 + 1e-6 : 1 + 1e-13;  // centred rows are dependent
  }
  return factor.factor(products.values, products.rows, losses.team());
}

/// The losses on L, and the ways between its variables and those of X.
class RowSpace {
 public:
  RowSpace(RowLosses& wide, Table lower)
      : wide_(&wide),
        shape_(wide.shape()),
        count_(wide.count()),
        lower_(std::move(lower)),
        square_(
            Rows(DenseView<double>{lower_.values.data(), count_, count_, 1, count_}, wide.team()),
            index_range(0, count_), wide.terms(), shape_.intercept, {}, wide.team()) {}

  RowLosses& losses() { return square_; }

  /// Keeps the intercepts' entries.
  [[nodiscard]] Point narrowed(const Point& all, double fill) const {
    Point few(count_ * shape_.outputs, fill);
    few.insert(few.end(), all.begin() + (shape_.columns * shape_.outputs), all.end());
    return few;
  }

  /// The weights are X'a, for the a that gives the same predictions.
  Point widened(Point few, const Cholesky& factor) {
    const Index outputs = shape_.outputs;
    const Point intercepts(few.begin() + (count_ * outputs), few.end());
    std::fill(few.begin() + (count_ * outputs), few.end(), 0.0);
    Point amounts(count_ * outputs);
    square_.predict_at(few, amounts);
    Point own(count_);
    for (Index k = 0; k < outputs; ++k) {
      for (Index i = 0; i < count_; ++i) own[i] = amounts[(i * outputs) + k];
      factor.solve(own);
      for (Index i = 0; i < count_; ++i) amounts[(i * outputs) + k] = own[i];
    }
    Point found = wide_->gradient_for(amounts);
    std::ranges::copy(intercepts, found.begin() + (shape_.columns * outputs));
    return found;
  }

  /// For one output.
  [[nodiscard]] Point widened(const Point& few, const ShortestSolver& basis) const {
    Point found = basis.vector_at(std::span(few).first(count_));
    found.insert(found.end(), few.begin() + count_, few.end());
    return found;
  }

 private:
  RowLosses* wide_;
  ModelShape shape_;
  Index count_;
  Table lower_;
  RowLosses square_;
};

/// Of a loss with kinks, at x and the members' multipliers.
Standing standing_at(const Problem& problem, const Point& x, const Point& multipliers) {
  RowLosses& losses = *problem.sum->local();
  const RowTerms& terms = losses.terms();
  const losses::Rounded loss = terms.rounded();
  Point predictions(losses.count());
  losses.predict_at(x, predictions);
  const double penalty = ridge_penalty(problem, x);
  Standing standing{penalty, penalty, 0};
  Point slopes(losses.count());
  for (Index i = 0; i < losses.count(); ++i) {
    const double value = loss.sharp_value(predictions[i], terms.targets[i]);
    standing.value += terms.weights[i] * value;
    standing.gap +=
        terms.weights[i] * (value - loss.support(predictions[i], terms.targets[i], multipliers[i]));
    slopes[i] = -terms.weights[i] * multipliers[i];
  }
  standing.gap += ridge_gap(problem, x, losses.gradient_for(slopes));
  return standing;
}

/// A row on a kink pays for its rounding at the loss's full slope on one side, and only at that of
/// its multiplier on the flat side. So this moves such rows to that side by more than they are off.
void step_off_kinks(const Problem& problem, const Cholesky& factor, Outcome& outcome) {
  RowLosses& losses = *problem.sum->local();
  const std::span<const double> targets = losses.terms().targets;
  const losses::Rounded loss = losses.terms().rounded();
  const auto on_kink = [&](Index i) {
    return outcome.dual[i] != 0 && std::abs(outcome.dual[i]) < 1;
  };
  Point changes(losses.count());
  losses.predict_at(outcome.x, changes);
  for (Index i = 0; i < losses.count(); ++i) {
    changes[i] =
        on_kink(i) ? targets[i] - changes[i] - std::copysign(loss.width, outcome.dual[i]) : 0;
  }
  const double clearance =
      std::min(2 * largest_magnitude(changes), loss.lean > 0 ? infinity : loss.width);
  for (Index i = 0; i < losses.count(); ++i) {
    if (on_kink(i)) changes[i] += std::copysign(clearance, outcome.dual[i]);
  }
  factor.solve(changes);
  Point x = losses.gradient_for(changes);
  add_scaled(1, outcome.x, x);
  const Standing standing = standing_at(problem, x, outcome.dual);
  if (standing.gap >= outcome.standing.gap) return;
  outcome.x = std::move(x);
  outcome.standing = standing;
}

Standing smooth_standing_at(const Problem& problem, const Point& x, const Course& course) {
  const auto loss = problem.sum->move_to(x);
  const double penalty = ridge_penalty(problem, x);
  return {loss.value + penalty, penalty,
          exact_gap(problem, x, loss.gradient, problem.free, course)};
}

/// The outcome has multipliers for its dual. Its standing is that on X, unless the loss is smooth
/// and no limit has been reached: Newton's method then has the last word.
template <class Factor>
Outcome solve_on(Table lower, const Factor& factor, const Problem& problem, const Point& x,
                 Course& course) {
  RowLosses& wide = *problem.sum->local();
  RowSpace space(wide, std::move(lower));
  Problem square{&space.losses(), problem.loss, {}, space.narrowed(problem.l2, problem.l2[0]), {}};
  square.band = problem.band;
  if (!problem.free.empty()) square.free = {wide.count()};
  Outcome outcome = solve(square, space.narrowed(x, 0), course);
  outcome.x = space.widened(std::move(outcome.x), factor);
  if (wide.terms().kinked()) {
    for (Index i = 0; i < wide.count(); ++i) outcome.dual[i] /= wide.terms().weights[i];
    // Only the solver's own gap allows for multipliers that do not sum to zero.
    const double own = outcome.standing.gap;
    outcome.standing = standing_at(problem, outcome.x, outcome.dual);
    outcome.standing.gap = std::max(outcome.standing.gap, own);
  } else if (course.limit()) {
    outcome.standing = smooth_standing_at(problem, outcome.x, course);
  }
  if (outcome.status != Status::converged || outcome.standing.gap > course.goal(outcome.standing))
    outcome.status = course.limit().value_or(Status::rounding_floor);
  return outcome;
}

}  // namespace

Point start_in_row_space(const Problem& problem, const Point& x, const Course& course) {
  constexpr int most_steps = 100;
  RowLosses& wide = *problem.sum->local();
  Cholesky factor;
  if (!suits(problem, wide) || !factor_products<float>(wide, factor)) return {};
  RowSpace space(wide, factor.lower());
  const Point ridge = space.narrowed(problem.l2, problem.l2[0]);
  const Point start = space.narrowed(x, 0);
  newton::Directions directions(ridge, {&course.team(), &course.monitor()});
  newton::Iterate iterate(space.losses(), directions, start, space.losses().move_to(start));
  const double accuracy = std::max(course.tolerance() * course.tolerance(), 1e-13);
  for (int step = 0; step < most_steps && !course.monitor().out_of_time(); ++step) {
    iterate.step();
    if (iterate.excess() <= accuracy * iterate.value()) break;
  }
  return space.widened(iterate.x(), factor);
}

std::optional<Outcome> solve_in_row_space(const Problem& problem, const Point& x, Course& course) {
  const RowLosses& wide = *problem.sum->local();
  Cholesky factor;
  if (!suits(problem, wide) || !factor_products<double>(wide, factor)) return std::nullopt;
  Outcome outcome = solve_on(factor.lower(), factor, problem, x, course);
  if (!wide.terms().kinked()) {
    if (course.limit()) return outcome;
    return take_over(problem, std::move(outcome.x), outcome.standing, {}, course);
  }
  if (outcome.status == Status::rounding_floor) {
    // Steps on X itself would be far dearer, and would meet the same rounding as these.
    const ShortestSolver basis = reflect_members(wide);
    course.change_method();
    outcome =
        better_of(std::move(outcome), solve_on(basis.coordinates(), basis, problem, x, course));
  }
  // With an intercept the rows are centred, and so cannot each be moved.
  if (problem.free.empty() &&
      reach_of_rounding(problem, outcome.x, {}) > course.goal(outcome.standing))
    step_off_kinks(problem, factor, outcome);
  outcome.dual = wide.dual_for(outcome.dual);
  return outcome;
}

}  // namespace pyoptim::linear
