// Axes along which the slope and the curvature are known.
#include "linalg/moments.hpp"
#include "objective/problem_sum.hpp"
#include "solvers/coordinate/axes.hpp"

namespace pyoptim {
namespace {

/// Refuses a column whose curvature has underflowed.
void require_curvature(const LinearProblem& problem, const Point& curvatures) {
  if (problem.regularizer().curvature() > 0 || std::ranges::min(curvatures) >= 1e-300) return;
  const Examples& examples = problem.examples();
  require_no_underflow(column_moments(*examples.rows, examples.weights, problem.team()));
}

class SmoothAxes : public Axes {
 public:
  explicit SmoothAxes(Problem& problem) : Axes(problem), problem_(&problem) {}

  /// One Newton step, which is exact where the loss is quadratic.
  bool minimize(Index j) override {
    const double target = newton_target(j, derivatives(j));
    if (!std::isfinite(target)) return false;
    move_to(j, target);
    return true;
  }

  double promise(Index j) override {
    const auto [slope, curvature] = derivatives(j);
    const double least = regularizer().least_slope(j, x_[j], slope);
    return least == 0 ? 0 : std::abs(least) / std::sqrt(curvature + regularizer().curvature());
  }

  Assessment observe() override { return problem_->assess(x_); }

  Assessment assess() override {
    constexpr Index sweeps_between_refreshes = 16;
    if (++sweeps_ % sweeps_between_refreshes == 0) refresh();
    return observe();
  }

 protected:
  struct Derivatives {
    double slope = 0;
    double curvature = 0;
  };

  [[nodiscard]] Problem& problem() const { return *problem_; }
  [[nodiscard]] const Regularizer& regularizer() const { return problem_->regularizer(); }

  /// The minimum of the loss's quadratic model plus the regularizer. It may be infinite.
  [[nodiscard]] double newton_target(Index j, const Derivatives& loss) const {
    const double least = regularizer().least_slope(j, x_[j], loss.slope);
    if (least == 0) return x_[j];
    const double reach = 1 / (loss.curvature + regularizer().curvature());
    const double slope = loss.slope + regularizer().slope(x_[j]);
    if (std::isfinite(reach)) return regularizer().prox(j, x_[j] - (reach * slope), reach);
    return regularizer().project(j, std::abs(slope) <= regularizer().l1() ? 0 : -slope * infinity);
  }

  void move_to(Index j, double target) {
    if (target != x_[j]) shift(j, target - x_[j]);
    x_[j] = target;
  }

 private:
  /// Of the loss alone.
  virtual Derivatives derivatives(Index j) = 0;
  /// Brings the running quantities into line with a change of coordinate j.
  virtual void shift(Index j, double change) = 0;
  /// Recomputes them, which clears the rounding that they have gathered.
  virtual void refresh() = 0;

  Problem* problem_;
  Index sweeps_ = 0;
};

/// For a loss whose Hessian is constant and at hand, so that a step reads one row of that.
class QuadraticAxes final : public SmoothAxes {
 public:
  /// `hessian` may be a view of `storage`.
  QuadraticAxes(Problem& problem, Rows hessian, Point diagonal, Point storage = {})
      : SmoothAxes(problem),
        storage_(std::move(storage)),
        hessian_(std::move(hessian)),
        diagonal_(std::move(diagonal)) {
    refresh();
  }

  /// The loss changes by the move times the mean of the gradients at its two ends.
  Assessment assess() override {
    double loss = base_.value;
    for (Index j = 0; j < std::ssize(x_); ++j)
      loss += (x_[j] - origin_[j]) * (gradient_[j] + base_.gradient[j]) / 2;
    const Assessment running{loss + regularizer().value(x_),
                             regularizer().violation(x_, gradient_)};
    // Both carry rounding in proportion to what they were at the last refresh.
    const bool sound = running.optimality > 1e-5 * base_optimality_ &&
                       std::abs(loss) >= 1e-5 * std::abs(base_.value) && std::isfinite(loss);
    return sound ? running : confirm(running);
  }

  Assessment confirm(const Assessment&) override {
    refresh();
    return observe();
  }

 private:
  Derivatives derivatives(Index j) override { return {gradient_[j], diagonal_[j]}; }
  void shift(Index j, double change) override { hessian_.add(j, change, gradient_.data()); }
  void refresh() override {
    origin_ = x_;
    base_ = problem().loss_at(x_);
    base_optimality_ = observe().optimality;
    gradient_ = base_.gradient;
  }

  Point storage_;
  Rows hessian_;
  Point diagonal_;
  Point gradient_;
  Point origin_;
  Evaluation base_;
  double base_optimality_ = 0;
};

/// Null if the Gram matrix would cost more than a few dozen sweeps over the columns, or take more
/// memory than they do, or if its entries leave the range of float64.
std::unique_ptr<Axes> gram_axes(LinearProblem& problem) {
  constexpr double most_sweeps = 30;
  const Index size = problem.size();
  const auto sum = loss_sum_of(problem);
  const Workload work = sum->workload();
  const double row_cycles = std::min(work.block_cycles(size, false), work.pair_cycles(size, size));
  if (size * size > work.entries || row_cycles * work.rows > 3 * most_sweeps * work.pass_cycles(1))
    return nullptr;
  sum->move_to(Point(size));
  Table gram = sum->hessian(index_range(0, size), {});
  Point diagonal(size);
  for (Index j = 0; j < size; ++j) diagonal[j] = gram(j, j);
  if (!(std::reduce(diagonal.begin(), diagonal.end()) < 1e300)) return nullptr;
  require_curvature(problem, diagonal);
  Rows hessian(DenseView<double>{gram.values.data(), size, size}, problem.team());
  return std::make_unique<QuadraticAxes>(problem, std::move(hessian), std::move(diagonal),
                                         std::move(gram.values));
}

/// Columns and residuals carry the roots of the rows' weights, so that a step is two plain passes.
class LeastSquaresAxes final : public SmoothAxes {
 public:
  explicit LeastSquaresAxes(LinearProblem& problem)
      : SmoothAxes(problem),
        examples_(problem.examples()),
        roots_(root_weights(examples_)),
        columns_(examples_.rows->transposed(roots_, problem.team())),
        curvatures_(columns_.norms({}, problem.team())),
        residuals_(roots_.size()) {
    require_curvature(problem, curvatures_);
    refresh();
  }

 private:
  static Point root_weights(const Examples& examples) {
    const Index rows = examples.rows->count();
    const double factor = traits_of(examples.loss).most_curvature / rows;
    Point roots(rows);
    for (Index row = 0; row < rows; ++row) roots[row] = std::sqrt(factor * examples.weight(row));
    return roots;
  }

  Derivatives derivatives(Index j) override {
    return {columns_.dot(j, residuals_.data()), curvatures_[j]};
  }
  void shift(Index j, double change) override { columns_.add(j, change, residuals_.data()); }
  void refresh() override {
    for (Index row = 0; row < std::ssize(roots_); ++row) {
      residuals_[row] = roots_[row] * (examples_.rows->dot(row, x_.data()) - examples_.target(row));
    }
  }

  Examples examples_;
  Point roots_;
  Rows columns_;
  Point curvatures_;
  Point residuals_;
};

class LossAxes final : public SmoothAxes {
 public:
  explicit LossAxes(LinearProblem& problem)
      : SmoothAxes(problem),
        examples_(problem.examples()),
        columns_(examples_.rows->transposed({}, problem.team())),
        gains_(problem.gains()),
        predictions_(examples_.rows->count()) {
    refresh();
  }

  /// Newton's method, kept within a bracket of the minimum. Where the loss is nearly flat, a step
  /// is held to a reach that doubles.
  bool minimize(Index j) override {
    constexpr int most_steps = 100;
    double low = -infinity;
    double high = infinity;
    double first_slope = 0;
    double reach = 0;
    for (int step = 0; step < most_steps; ++step, reach *= 2) {
      const Derivatives loss = derivatives(j);
      const double least = regularizer().least_slope(j, x_[j], loss.slope);
      if (step == 0) {
        first_slope = std::abs(least);
        reach = 16 * first_slope * gains_[j];
      }
      if (std::abs(least) <= std::max(1e-12 * first_slope, slope_noise_)) break;
      (least > 0 ? high : low) = x_[j];
      double target = std::clamp(newton_target(j, loss), x_[j] - reach, x_[j] + reach);
      if (target == x_[j]) break;
      if (target <= low || target >= high) target = std::midpoint(low, high);
      if (!std::isfinite(target) || target == low || target == high) break;
      move_to(j, target);
    }
    return true;
  }

 private:
  Derivatives derivatives(Index j) override {
    Derivatives sum;
    double magnitude = 0;
    with_loss(examples_.loss, [&](const auto& loss) {
      columns_.for_entries(j, [&](Index row, double value) {
        const double weighted = examples_.weight(row) * value;
        const double slope = weighted * loss.slope(predictions_[row], examples_.target(row));
        sum.slope += slope;
        magnitude += std::abs(slope);
        sum.curvature +=
            weighted * value * loss.curvature(predictions_[row], examples_.target(row));
      });
    });
    const auto rows = static_cast<double>(predictions_.size());
    slope_noise_ = 4 * unit_roundoff<double> * magnitude / rows;
    return {sum.slope / rows, sum.curvature / rows};
  }

  void shift(Index j, double change) override { columns_.add(j, change, predictions_.data()); }
  void refresh() override {
    for (Index row = 0; row < std::ssize(predictions_); ++row) {
      predictions_[row] = examples_.rows->dot(row, x_.data());
    }
  }

  Examples examples_;
  Rows columns_;
  Point gains_;
  Point predictions_;
  double slope_noise_ = 0;  // the rounding in the latest slope
};

}  // namespace

std::unique_ptr<Axes> linear_axes(LinearProblem& problem) {
  require(problem.smooth(),
          "CoordinateDescent would stop short at a kink of this loss. Use SubgradientDescent or "
          "StochasticGradientDescent.");
  const LossType type = problem.examples().loss.type;
  if (type == LossType::squared || type == LossType::half_squared) {
    if (auto axes = gram_axes(problem)) return axes;
    return std::make_unique<LeastSquaresAxes>(problem);
  }
  return std::make_unique<LossAxes>(problem);
}

std::unique_ptr<Axes> quadratic_axes(QuadraticProblem& problem) {
  return std::make_unique<QuadraticAxes>(problem, problem.matrix(), problem.diagonal());
}

}  // namespace pyoptim
