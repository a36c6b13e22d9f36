// Any objective as the solvers see it: a loss f, plus a regularizer.
#pragma once

#include <memory>

#include "linalg/vectors.hpp"
#include "objective/examples.hpp"
#include "objective/penalty.hpp"
#include "pyoptim/descent.hpp"

namespace pyoptim {

/// How good a point is.
struct Assessment {
  double value = 0;
  double optimality = 0;
};

/// A plane below a convex loss: f(z) >= constant + gradient . z for all z.
struct Minorant {
  double constant = 0;
  Point gradient;
};

class Problem {
 public:
  Problem(const Minimization& task, const Penalty& penalty, const Team& team);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  virtual ~Problem() = default;

  [[nodiscard]] Index size() const { return std::ssize(start_); }
  /// Within the bounds.
  [[nodiscard]] const Point& start() const { return start_; }
  [[nodiscard]] const Regularizer& regularizer() const { return regularizer_; }
  [[nodiscard]] const Team& team() const { return *team_; }

  /// The loss and its gradient. The last result is kept, so asking twice costs nothing.
  const Evaluation& loss_at(const Point& x);
  /// The objective and the KKT violation.
  Assessment assess(const Point& x);
  /// Where the loss has kinks, its gradient need not be small near the optimum. A minorant serves
  /// in its place, and the optimality then also counts how far it lies below the loss at x.
  Assessment assess(const Point& x, const Minorant& minorant);

  /// An estimate of the largest curvature in variables scaled by the root of `gains`.
  double largest_curvature(const Point& gains);
  /// For each variable, a step that suits it alone: the inverse of its curvature.
  [[nodiscard]] Point gains() const;

  /// Whether the loss is known to be so.
  [[nodiscard]] virtual bool convex() const { return true; }
  [[nodiscard]] virtual bool smooth() const { return true; }

 private:
  virtual Evaluation evaluate(const Point& x) = 0;
  /// The loss's Hessian, or a bound on it, times a vector; and that matrix's diagonal.
  virtual Point curvature_times(const Point& direction) = 0;
  [[nodiscard]] virtual Point curvature_diagonal() const = 0;

  Regularizer regularizer_;
  Point start_;
  const Team* team_;
  Point evaluated_;
  Evaluation evaluation_;
};

class LinearProblem final : public Problem {
 public:
  LinearProblem(const Minimization& task, const LinearObjective& objective, const Team& team);

  /// The weights have a mean of 1.
  [[nodiscard]] const Examples& examples() const { return examples_; }
  [[nodiscard]] const std::vector<Index>& members() const { return members_; }
  [[nodiscard]] bool smooth() const override { return traits_of(examples_.loss).smooth; }

 private:
  Evaluation evaluate(const Point& x) override;
  Point curvature_times(const Point& direction) override;
  [[nodiscard]] Point curvature_diagonal() const override;

  Rows rows_;
  Examples examples_;
  std::vector<Index> members_;
};

class QuadraticProblem final : public Problem {
 public:
  QuadraticProblem(const Minimization& task, const QuadraticObjective& objective, const Team& team);

  [[nodiscard]] const Rows& matrix() const { return matrix_; }
  [[nodiscard]] std::span<const double> linear() const { return linear_; }
  [[nodiscard]] Point diagonal() const;
  [[nodiscard]] Point times(const Point& direction) const;

 private:
  [[nodiscard]] Point curvature_diagonal() const override { return diagonal(); }
  Evaluation evaluate(const Point& x) override;
  Point curvature_times(const Point& direction) override { return times(direction); }

  Rows matrix_;
  std::span<const double> linear_;
};

class FunctionProblem final : public Problem {
 public:
  FunctionProblem(const Minimization& task, const FunctionObjective& objective, const Team& team)
      : Problem(task, {}, team), function_(&objective) {}

  [[nodiscard]] double value(const Point& x) const;
  [[nodiscard]] bool convex() const override { return false; }
  [[nodiscard]] bool smooth() const override { return false; }

 private:
  Evaluation evaluate(const Point& x) override;
  Point curvature_times(const Point& direction) override;
  [[nodiscard]] Point curvature_diagonal() const override;

  const FunctionObjective* function_;
};

/// The task and the team must outlive the result.
std::unique_ptr<Problem> make_problem(const Minimization& task, const Team& team);

}  // namespace pyoptim
