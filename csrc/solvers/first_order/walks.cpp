#include "base/random.hpp"
#include "solvers/first_order/stochastic_loop.hpp"
#include "solvers/first_order/walk.hpp"

namespace pyoptim {
namespace {

Point gains_or_ones(Point gains, Index size) {
  gains.resize(size, 1.0);
  return gains;
}

class FullWalk final : public Walk {
 public:
  FullWalk(Problem& problem, const DescentOptions& options, bool proximal)
      : problem_(&problem),
        options_{options.update, options.step ? Point() : problem.gains(), proximal},
        stepper_(problem.start(), problem.regularizer(), options_),
        keeps_tangents_(!proximal && !problem.smooth()),
        tangent_sum_{0, Point(problem.size())} {}

  void restart(const Point& x) override {
    stepper_ = Stepper(x, problem_->regularizer(), options_);
  }

  Index advance(Index, const StepRule& rule, Index t) override {
    const Point& x = stepper_.position();
    const Evaluation& loss = problem_->loss_at(x);
    if (keeps_tangents_) {
      tangent_sum_.constant += loss.value - dot(loss.gradient, x);
      for (Index j = 0; j < problem_->size(); ++j) tangent_sum_.gradient[j] += loss.gradient[j];
      ++tangents_;
    }
    stepper_.step(loss.gradient, step_at(rule, t));
    return 1;
  }

  Point position() override { return stepper_.position(); }
  Point mean() override { return stepper_.mean(); }
  void restart_mean() override { stepper_.restart_mean(); }

  std::optional<Minorant> minorant() override {
    if (tangents_ == 0) return std::nullopt;
    Minorant mean = tangent_sum_;
    mean.constant /= tangents_;
    for (double& slope : mean.gradient) slope /= tangents_;
    return mean;
  }

  void restart_minorant() override {
    tangent_sum_ = {0, Point(problem_->size())};
    tangents_ = 0;
  }

  [[nodiscard]] double pace(Index j) const override { return stepper_.pace(j); }
  [[nodiscard]] Index epoch() const override { return 1; }
  double curvature() override { return problem_->largest_curvature(gains()); }
  [[nodiscard]] Point gains() const override {
    return gains_or_ones(options_.gains, problem_->size());
  }

 private:
  Problem* problem_;
  StepperOptions options_;
  Stepper stepper_;
  bool keeps_tangents_;
  Minorant tangent_sum_;
  Index tangents_ = 0;
};

/// An endless stream of rows, which does not depend on how it is cut up.
class Sampler {
 public:
  Sampler(Index rows, const Sampling& sampling)
      : rows_(rows), random_(sampling.seed), order_(index_range(0, sampling.shuffle ? rows : 0)) {}

  Indices draw(Index count) {
    draws_.resize(count);
    if (order_.empty()) {
      random_.fill_below(rows_, draws_);
    } else {
      for (Index& row : draws_) row = next_of_epoch();
    }
    return draws_;
  }

 private:
  Index next_of_epoch() {
    if (left_ == 0) {
      random_.shuffle(order_);
      left_ = rows_;
    }
    return order_[--left_];
  }

  Index rows_;
  Random random_;
  std::vector<Index> order_;
  Index left_ = 0;
  std::vector<Index> draws_;
};

class StochasticWalk final : public Walk {
 public:
  StochasticWalk(LinearProblem& problem, const DescentOptions& options, const Sampling& sampling)
      : problem_(&problem),
        rows_(problem.examples().rows),
        saga_(sampling.saga),
        // Lazy steps cannot differ by variable, which dense rows can well afford to.
        lazy_(std::holds_alternative<PlainUpdate>(options.update) && !sampling.saga &&
              !problem.regularizer().has_kinks() && (options.step || rows_->sparse())),
        options_{options.update, options.step || lazy_ ? Point() : problem.gains()},
        sampler_(rows_->count(), sampling),
        loop_{
            problem.examples(),
            make_iterate(problem.start()),
            sampling.batch_size,
            RowRule::plain,
            {},
            {},
        } {
    if (!problem.smooth()) loop_.tangents.resize(rows_->count());
  }

  void restart(const Point& x) override { loop_.iterate = make_iterate(x); }

  Index advance(Index most, const StepRule& rule, Index t) override {
    constexpr Index work_between_polls = 200'000;
    const Index work =
        (loop_.batch_size * (rows_->mean_length() + 20)) + (lazy_ ? 0 : rows_->columns());
    const Index steps = std::min(most, divide_up(work_between_polls, work));
    const Indices draws = sampler_.draw(steps * loop_.batch_size);
    loop_.run(draws, 0, std::ssize(draws), rule, t);
    return steps;
  }

  Point position() override { return loop_.iterate->position(); }
  Point mean() override { return loop_.iterate->mean(); }
  void restart_mean() override { loop_.iterate->restart_mean(); }

  /// A row not yet seen counts as zero, which is below every loss.
  std::optional<Minorant> minorant() override {
    if (loop_.tangents.empty()) return std::nullopt;
    const Index columns = rows_->columns();
    Point sums =
        rows_->sum_over(columns + 1, problem_->team(), [&](Index begin, Index end, double* out) {
          for (Index row = begin; row < end; ++row) {
            const Tangents& tangents = loop_.tangents[row];
            if (tangents.visits == 0) continue;
            const double share = 1 / (tangents.visits * rows_->count());
            rows_->add(row, share * tangents.slope, out);
            out[columns] += share * tangents.constant;
          }
        });
    const double constant = sums.back();
    sums.pop_back();
    return Minorant{constant, std::move(sums)};
  }

  void restart_minorant() override { std::ranges::fill(loop_.tangents, Tangents()); }

  [[nodiscard]] double pace(Index j) const override { return loop_.iterate->pace(j); }
  [[nodiscard]] Index epoch() const override { return divide_up(rows_->count(), loop_.batch_size); }
  [[nodiscard]] Point gains() const override {
    return gains_or_ones(options_.gains, problem_->size());
  }

  [[nodiscard]] Index whole_epochs(Index steps, Index t) const override {
    const Index cycle = rows_->count() / std::gcd(rows_->count(), loop_.batch_size);
    // The rows' noise cancels only where a batch and an epoch end together.
    return steps >= cycle ? round_up(t + steps, cycle) - t : round_up(steps, epoch());
  }

  /// A batch's curvature lies between that of the steepest row and that of all the rows.
  double curvature() override {
    const Frame frame{gains(), {}, {}};
    double steepest = steepest_row(loop_.examples, frame, 0, problem_->team()) +
                      (problem_->regularizer().curvature() * largest_magnitude(frame.gains));
    if (saga_) steepest *= 3;
    if (loop_.batch_size == 1) return steepest;
    const double share = 1.0 / loop_.batch_size;
    return (share * steepest) + ((1 - share) * problem_->largest_curvature(frame.gains));
  }

 private:
  [[nodiscard]] std::unique_ptr<Iterate> make_iterate(const Point& x) const {
    if (lazy_) return lazy_iterate(*rows_, x, problem_->regularizer(), -infinity);
    return eager_iterate(*rows_, x, problem_->regularizer(), options_, saga_);
  }

  LinearProblem* problem_;
  const Rows* rows_;
  bool saga_;
  bool lazy_;
  StepperOptions options_;
  Sampler sampler_;
  StochasticLoop loop_;
};

}  // namespace

std::unique_ptr<Walk> full_walk(Problem& problem, const DescentOptions& options, bool proximal) {
  return std::make_unique<FullWalk>(problem, options, proximal);
}

std::unique_ptr<Walk> stochastic_walk(LinearProblem& problem, const DescentOptions& options,
                                      const Sampling& sampling) {
  return std::make_unique<StochasticWalk>(problem, options, sampling);
}

}  // namespace pyoptim
