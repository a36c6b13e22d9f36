// Preconditioned conjugate gradients on A'A w = A'b.
#include "base/errors.hpp"
#include "linalg/segment_sum.hpp"
#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {
namespace {

/// Below it, rounding would let the iterates drift along the null space.
constexpr double least_tol = 1e-13;

class ConjugateGradients {
 public:
  ConjugateGradients(const Problem& problem, Index target, const Team& team)
      : design_(&problem.design),
        team_(&team),
        tol_(std::max(problem.options.tol, least_tol)),
        trial_{{design_->columns(), 1}, &problem.targets, target},
        inverse_squares_(design_->columns()) {
    const std::vector<double> noise = problem.noise();
    for (Index j = 0; j < design_->columns(); ++j) {
      const double spread = design_->spreads[j];
      if (spread > noise[j]) inverse_squares_[j] = 1 / (spread * spread);
    }
    measure();
  }

  /// Steps that are measured in the caller's units stay in the span of the rows, so they lead to
  /// the shortest solution.
  void run_shortest(Index most_steps) {
    std::vector<double> metric = design_->scales;
    double least = infinity;
    for (Index j = 0; j < std::ssize(metric); ++j) {
      if (inverse_squares_[j] > 0) least = std::min(least, metric[j]);
    }
    for (Index j = 0; j < std::ssize(metric); ++j) {
      metric[j] = inverse_squares_[j] > 0 ? std::pow(least / metric[j], 2) : 0;
    }
    run(std::move(metric), most_steps);
  }

  /// Its pace does not depend on the scales of the columns.
  void run_scaled(Index most_steps) { run(inverse_squares_, most_steps); }

  [[nodiscard]] bool converged() const { return optimality() <= tol_; }
  [[nodiscard]] const Trials& trial() const { return trial_; }
  [[nodiscard]] double squares() const { return state_.squares[0]; }
  [[nodiscard]] Index passes() const { return passes_; }

  /// The gradient for columns of unit length, against the terms of the residual.
  [[nodiscard]] double optimality() const { return optimality_; }

 private:
  void measure() {
    state_ = sweep(*design_, trial_, *team_);
    if (passes_++ == 0) first_squares_ = squares();
    assess();
    // Weights that have run away make any gradient look small beside their terms.
    if (!(squares() <= 2 * first_squares_)) optimality_ = infinity;
  }

  void assess() {
    const Point& descent = state_.descents.values;
    const double squares = sum_terms(design_->columns(), *team_, [&](Index j) {
      return inverse_squares_[j] * descent[j] * descent[j];
    });
    optimality_ = std::sqrt(squares) / term_size(*design_, trial_, 0);
  }

  /// The recurrence drifts from the true gradient, so each run ends by measuring that.
  void run(Point metric, Index most_steps) {
    const Index limit = passes_ + most_steps;
    if (converged()) return;
    for (Index j = 0; j < std::ssize(metric); ++j) metric[j] *= std::pow(reading_.factors[j], 2);
    while (!converged() && passes_ < limit) {
      descend(metric, limit);
      measure();
    }
  }

  /// It works in the units in which the rows are read, so that a step needs only two passes over
  /// the columns.
  void descend(const Point& metric, Index limit) {
    const Index size = design_->columns();
    const Point& factors = reading_.factors;
    const Point& offsets = reading_.offsets;
    Trials direction(Table(size, 1));
    Point& along = direction.weights.values;
    Point weights(size);
    Point descent(size);
    double current = sum_terms(size, *team_, [&](Index j) {
      weights[j] = trial_.weights(j, 0) * factors[j];
      descent[j] = state_.descents(j, 0) / factors[j];
      return metric[j] * descent[j] * descent[j];
    });
    double step = 0;
    for (double previous = infinity, hope = 0; passes_ < limit;) {
      const double level = sum_terms(size, *team_, [&, step, kept = current / previous](Index j) {
        weights[j] += step * along[j];
        along[j] = (metric[j] * descent[j]) + (kept * along[j]);
        return offsets[j] * along[j];
      });
      const Point sums = sweep_as_read(*design_, direction, {&level, 1}, *team_).values;
      if (current == 0 || sums[size] == 0) limit = passes_;
      step = passes_++ < limit ? current / sums[size] : 0;
      previous = current;
      current = sum_terms(size, *team_, [&, step, shift = sums[size + 1]](Index j) {
        descent[j] += step * (sums[j] - (offsets[j] * shift));
        return metric[j] * descent[j] * descent[j];
      });
      if (current > hope && hope > 0 && passes_ < limit && passes_ % 32 != 0) continue;
      for (Index j = 0; j < size; ++j) {
        trial_.weights(j, 0) = (weights[j] + (step * along[j])) / factors[j];
        state_.descents(j, 0) = descent[j] * factors[j];
      }
      assess();
      if (converged()) return;
      // The optimality is measured again when `current` suggests that it is near its goal.
      hope = current * std::clamp(std::pow(tol_ / optimality_, 2), 1e-14, 1.0);
    }
  }

  const Design* design_;
  const Team* team_;
  double tol_;
  Trials trial_;
  std::vector<double> inverse_squares_;
  Reading reading_{*design_};
  Sweep state_;
  double first_squares_ = 0;
  double optimality_ = infinity;
  Index passes_ = 0;
};

}  // namespace

Solution solve_iteratively(const Problem& problem, const Team& team) {
  const Design& design = problem.design;
  const Index most_steps =
      std::min<Index>(1000 + (10 * std::min(design.rows(), design.columns())), 20'000);
  // A tall problem most often has one solution, and then there is nothing to wait for.
  const bool wide = design.rows() <= design.columns();
  Solution solution{problem.zero_trials(), {}};
  bool shortest = true;
  for (Index t = 0; t < problem.targets.columns(); ++t) {
    ConjugateGradients solver(problem, t, team);
    solver.run_shortest(wide ? most_steps : 1000);
    shortest = shortest && solver.converged();
    solver.run_scaled(most_steps);
    std::ranges::copy(solver.trial().weights.values, solution.trials.weights.column(t).begin());
    solution.accuracy.squares.push_back(solver.squares());
    solution.accuracy.optimality = std::max(solution.accuracy.optimality, solver.optimality());
    solution.accuracy.passes += solver.passes();
    if (!solver.converged()) solution.status = Status::iteration_limit;
  }
  set_intercepts(design, solution.trials);
  solution.message = "Solved by conjugate gradients.";
  if (solution.status != Status::converged) {
    solution.message =
        text("Conjugate gradients stopped at a relative gradient of ", solution.accuracy.optimality,
             ", because the columns are nearly dependent. Raise tol, or pass X as a "
             "dense array to have it solved directly.");
  } else if (!shortest) {
    solution.message +=
        " The fit is optimal, but where several are, this need not be the shortest."
        " Bring the columns to one scale, or pass X as a dense array, to get that one.";
    if (wide) solution.status = Status::stalled;
  }
  return solution;
}

}  // namespace pyoptim::least_squares
