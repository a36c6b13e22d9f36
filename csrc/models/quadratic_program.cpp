// With b_j = a_j x_j the equality is a plain sum. The variables outside it keep a sum of their own
// with one more variable that is free and costs nothing, so each can move alone against that one.
#include "pyoptim/quadratic_program.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/vectors.hpp"
#include "solvers/smo/cpu_solver.hpp"
#include "solvers/smo/outcome.hpp"
#include "solvers/smo/starts.hpp"

namespace pyoptim {
namespace {

class Substitution {
 public:
  Substitution(const Minimization& task, const Equality& equality)
      : task_(&task),
        size_(std::ssize(task.start)),
        order_(index_range(0, size_)),
        factors_(size_, 1) {
    const std::span<const double> a = equality.coefficients;
    const double largest = largest_magnitude(a);
    const auto outside =
        std::ranges::stable_partition(order_, [&](Index j) { return largest > 0 && a[j] != 0; });
    tied_ = size_ - std::ssize(outside);
    for (Index k = 0; k < tied_; ++k) factors_[k] = a[order_[k]] / largest;
    require(largest > 0 || equality.value == 0,
            "The constraints are infeasible: a is zero, but b is not.");
    sum_ = largest > 0 ? equality.value / largest : 0;
  }

  [[nodiscard]] Index variables() const { return size_ + (tied_ < size_ ? 1 : 0); }

  [[nodiscard]] std::vector<double> matrix(const MatrixView& quadratic) const {
    std::vector<double> scaled(variables() * variables());
    RowReader reader(quadratic);
    for (Index k = 0; k < size_; ++k) {
      const double* row = reader.dense(order_[k]);
      for (Index l = 0; l < size_; ++l) {
        scaled[(k * variables()) + l] = row[order_[l]] / (factors_[k] * factors_[l]);
      }
    }
    return scaled;
  }

  [[nodiscard]] smo::Problem problem(std::span<const double> linear) const {
    smo::Problem problem;
    problem.rows = index_range(0, variables());
    problem.targets.resize(variables());
    problem.start.resize(variables());
    problem.low.assign(variables(), -infinity);
    problem.high.assign(variables(), infinity);
    if (tied_ < size_) problem.geometry.second_side_from = tied_;
    for (Index k = 0; k < size_; ++k) {
      const Index j = order_[k];
      problem.targets[k] = -linear[j] / factors_[k];
      if (!task_->bounds.lower.empty()) {
        std::tie(problem.low[k], problem.high[k]) = std::minmax(
            {factors_[k] * task_->bounds.lower[j], factors_[k] * task_->bounds.upper[j]});
      }
      problem.start[k] = std::clamp(factors_[k] * task_->start[j], problem.low[k], problem.high[k]);
    }
    meet_equality(problem);
    return problem;
  }

  /// `value(k)` gives the substituted variables. One at its bound lands exactly on the caller's.
  template <class Value>
  void write_point(const Value& value, std::span<double> x) const {
    for (Index k = 0; k < size_; ++k) {
      const Index j = order_[k];
      x[j] = value(k) / factors_[k];
      if (task_->bounds.lower.empty()) continue;
      const double lower = task_->bounds.lower[j];
      const double upper = task_->bounds.upper[j];
      x[j] = std::clamp(x[j], lower, upper);
      if (value(k) == factors_[k] * lower) x[j] = lower;
      if (value(k) == factors_[k] * upper) x[j] = upper;
    }
  }

 private:
  void meet_equality(smo::Problem& problem) const {
    const auto shortfall = [&] {
      const auto [positive, negative] = smo::masses_of(std::span(problem.start).first(tied_));
      return std::pair(sum_ - (positive - negative),
                       8 * unit_roundoff<double> * (positive + negative));
    };
    // Large coefficients first, since they move x least.
    std::vector<Index> order = index_range(0, tied_);
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return std::abs(factors_[k]); });
    for (const Index k : order) {
      const auto [missing, slack] = shortfall();
      if (std::abs(missing) <= slack) return;
      problem.start[k] = std::clamp(problem.start[k] + missing, problem.low[k], problem.high[k]);
    }
    const auto [missing, slack] = shortfall();
    require(std::abs(missing) <= slack,
            "The constraints are infeasible: no x within the bounds has a'x = b.");
  }

  const Minimization* task_;
  Index size_;
  std::vector<Index> order_;  // those in the equality first
  std::vector<double> factors_;
  Index tied_ = 0;
  double sum_ = 0;
};

const QuadraticObjective& checked_objective(const Minimization& task, const Equality& equality) {
  const auto* objective = std::get_if<QuadraticObjective>(&task.objective);
  require(objective != nullptr, "SMO solves only a QuadraticProgram. GradientDescent or ",
          "CoordinateDescent can take a smooth objective, and SubgradientDescent any other.");
  const Index size = std::ssize(task.start);
  const auto fits = [&](std::span<const double> values) { return std::ssize(values) == size; };
  const auto finite = [](std::span<const double> values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  const auto [lower, upper] = task.bounds;
  require(size > 0 && row_count(objective->quadratic) == size &&
              column_count(objective->quadratic) == size && fits(objective->linear) &&
              lower.size() == upper.size() && (lower.empty() || fits(lower)) &&
              (equality.coefficients.empty() || fits(equality.coefficients)) &&
              (task.latest.empty() || fits(task.latest)),
          "The parts of the quadratic program differ in size.");
  require(finite(task.start) && finite(objective->linear) && finite(equality.coefficients) &&
              std::isfinite(equality.value),
          "The quadratic program contains NaN or infinity.");
  require(std::ranges::equal(lower, upper, std::less_equal()),
          "A lower bound is above its upper bound.");
  return *objective;
}

/// The solver's own words for these are about kernels.
void reword(Summary& summary, double floor, double tolerance) {
  const std::string reached = smo::describe_violation(summary.optimality, tolerance);
  if (summary.status == Status::unbounded) {
    summary.message =
        "The problem is unbounded as far as float64 can tell: x grew without limit. Add bounds.";
  } else if (summary.status == Status::stalled) {
    summary.message = "The solver stalled. " + reached + "Scale the variables alike, or raise tol.";
  } else if (summary.status == Status::rounding_floor) {
    summary.message = text("tol is below this problem's rounding floor of about ", floor, ". ",
                           reached, "Raise tol.");
  }
}

}  // namespace

Solution minimal_optimization(const Minimization& task, const Equality& equality,
                              const SmoOptions& options, bool record, const Control& control) {
  smo::validate(options);
  const QuadraticObjective& objective = checked_objective(task, equality);
  const Substitution substitution(task, equality);
  const smo::Problem problem = substitution.problem(objective.linear);
  const std::vector<double> matrix = substitution.matrix(objective.quadratic);
  const Index size = substitution.variables();

  Monitor monitor(control);
  const Team team(control);
  CacheMemory no_cache(0, 1);
  TrainingKernel kernel(DenseView<double>{matrix.data(), size, size}, {KernelType::precomputed}, {},
                        problem.rows, {{0, size}}, true, no_cache, team);
  Solution solution{std::vector<double>(task.start.size()), {}, {}};
  std::vector<Progress> rounds;
  const auto keep_point = [&](const Progress& progress) {
    std::ranges::copy(std::span(solution.x).first(task.latest.size()), task.latest.begin());
    if (!record) return;
    if (!rounds.empty() && rounds.back().iterations == progress.iterations) {
      rounds.pop_back();
      solution.path.resize(rounds.size() * solution.x.size());
    }
    rounds.push_back(progress);
    solution.path.insert(solution.path.end(), solution.x.begin(), solution.x.end());
  };
  const auto observer = [&](const Progress& progress, std::span<const smo::Variable> variables) {
    substitution.write_point([&](Index k) { return variables[k].value; }, solution.x);
    keep_point(progress);
  };
  smo::Solution found =
      smo::CpuSolver(kernel, {0}).solve(problem, {&options, &monitor, &team, 0, observer});

  substitution.write_point([&](Index k) { return found.state.values[k]; }, solution.x);
  solution.summary = std::move(found.summary);
  const Progress last = solution.summary.history.back();
  keep_point(last);
  if (record) solution.summary.history = std::move(rounds);
  reword(solution.summary, last.optimality + found.verdict.floor, options.tolerance);
  if (control.display) control.display(last);
  return solution;
}

}  // namespace pyoptim
