#include "objective/problem_sum.hpp"

#include "linalg/cholesky.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim {
namespace {

/// Raises the diagonal until the matrix is positive definite.
void make_convex(Table& hessian, const Team& team) {
  const double largest = largest_magnitude(hessian.values);
  const double least = largest > 0 ? 1e-8 * largest : 1;
  double added = 0;
  for (Cholesky factor; !factor.factor(hessian.values, hessian.rows, team);) {
    const double more = added > 0 ? 3 * added : least;
    for (Index a = 0; a < hessian.rows; ++a) hessian(a, a) += more;
    added += more;
  }
  // As much again, so that the last eigenvalue is not left near zero.
  for (Index a = 0; a < hessian.rows; ++a) hessian(a, a) += added;
}

/// A quadratic or a function: nothing is kept of a point but its gradient.
class WholeSum final : public LossSum {
 public:
  explicit WholeSum(Problem& problem)
      : problem_(&problem), quadratic_(dynamic_cast<const QuadraticProblem*>(&problem)) {}

  [[nodiscard]] ModelShape shape() const override { return {problem_->size()}; }
  [[nodiscard]] Workload workload() const override {
    const auto size = static_cast<double>(problem_->size());
    return {size, size * size};
  }

  LossValue move_to(const Point& x) override {
    x_ = x;
    const Evaluation& found = problem_->loss_at(x);
    gradient_ = found.gradient;
    return {std::isfinite(dot(gradient_, gradient_)) ? found.value : infinity, gradient_,
            workload().rows};
  }

  void aim(const Point& direction) override {
    origin_ = x_;
    direction_ = direction;
    first_slope_ = dot(gradient_, direction);
  }

  LossValue leap(const Point& direction) override {
    aim(direction);
    return settle(1);
  }

  LinePoint look(double step) override {
    const double slope =
        dot(problem_->loss_at(along(origin_, step, direction_)).gradient, direction_);
    return {slope, (slope - first_slope_) / step};
  }

  LossValue settle(double step) override { return move_to(along(origin_, step, direction_)); }

  Point hessian_times(const Point& direction) override {
    if (quadratic_ != nullptr) return quadratic_->times(direction);
    const double length = largest_magnitude(direction);
    double scale = 0;
    for (Index j = 0; j < problem_->size(); ++j) scale += std::abs(direction[j] * x_[j]);
    const double reach = 1e-7 * (1e-3 + (scale / length)) / length;
    // Backwards, if a bound or the function's domain is in the way.
    for (const double step : {reach, -reach}) {
      Point moved = x_;
      add_scaled(step, direction, moved);
      if (moved != along(x_, step, direction)) continue;
      Point product = problem_->loss_at(moved).gradient;
      for (Index j = 0; j < problem_->size(); ++j) product[j] = (product[j] - gradient_[j]) / step;
      if (std::isfinite(dot(product, product))) return product;
    }
    return direction;
  }

  Point hessian_diagonal() override {
    return quadratic_ != nullptr ? quadratic_->diagonal() : Point(problem_->size(), 1.0);
  }

  Table hessian(Indices variables, const HessianEffort&) override {
    const Index size = std::ssize(variables);
    Table found{size, size};
    for (Index b = 0; b < size; ++b) {
      Point column(problem_->size());
      if (quadratic_ != nullptr) {
        quadratic_->matrix().add(variables[b], 1, column.data());
      } else {
        column[variables[b]] = 1;
        column = hessian_times(column);
      }
      for (Index a = 0; a < size; ++a) {
        found(a, b) += column[variables[a]] / 2;
        found(b, a) += column[variables[a]] / 2;
      }
    }
    if (quadratic_ == nullptr) make_convex(found, problem_->team());
    return found;
  }

 private:
  [[nodiscard]] Point along(Point x, double step, const Point& direction) const {
    for (Index j = 0; j < std::ssize(x); ++j) {
      x[j] = problem_->regularizer().project(j, x[j] + (step * direction[j]));
    }
    return x;
  }

  Problem* problem_;
  const QuadraticProblem* quadratic_;
  Point x_;
  Point gradient_;
  Point origin_;
  Point direction_;
  double first_slope_ = 0;
};

}  // namespace

std::unique_ptr<LossSum> loss_sum_of(Problem& problem) {
  const auto* linear = dynamic_cast<const LinearProblem*>(&problem);
  if (linear == nullptr) return std::make_unique<WholeSum>(problem);
  const Examples& examples = linear->examples();
  std::vector<Index> members = linear->members();
  const RowTerms terms(examples.loss, 1, std::ssize(members));
  for (Index i = 0; i < std::ssize(members); ++i) {
    terms.targets[i] = examples.target(members[i]);
    terms.weights[i] = examples.weight(members[i]) / examples.rows->count();
  }
  return std::make_unique<RowLosses>(*examples.rows, std::move(members), terms, false, Point(),
                                     problem.team());
}

}  // namespace pyoptim
