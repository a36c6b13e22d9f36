#include "solvers/first_order/iterates.hpp"

#include <utility>

#include "base/buffer.hpp"

namespace pyoptim {
namespace {

class EagerIterate final : public Iterate {
 public:
  EagerIterate(const Rows& rows, Point start, const Regularizer& regularizer,
               StepperOptions options, bool saga)
      : rows_(&rows),
        stepper_(std::move(start), regularizer, std::move(options)),
        remembered_(saga ? rows.count() : 0),
        remembered_gradient_(rows.columns()) {}

  [[nodiscard]] double predict(Index row) const override {
    return rows_->dot(row, stepper_.position().data());
  }

  void step(Indices batch, const double* slopes, double size) override {
    const bool saga = !remembered_.empty();
    const Index count = std::ssize(batch);
    gradient_ = remembered_gradient_;
    for (Index k = 0; k < count; ++k) {
      const double news = slopes[k] - (saga ? remembered_[batch[k]] : 0);
      rows_->add(batch[k], news / count, gradient_.data());
    }
    stepper_.step(gradient_, size);
    for (Index k = 0; saga && k < count; ++k) {
      const double news = slopes[k] - std::exchange(remembered_[batch[k]], slopes[k]);
      rows_->add(batch[k], news / rows_->count(), remembered_gradient_.data());
    }
  }

  Point position() override { return stepper_.position(); }
  Point mean() override { return stepper_.mean(); }
  void restart_mean() override { stepper_.restart_mean(); }
  [[nodiscard]] double pace(Index j) const override { return stepper_.pace(j); }

 private:
  const Rows* rows_;
  Stepper stepper_;
  Point gradient_;
  Point remembered_;           // SAGA's last slope of each row
  Point remembered_gradient_;  // the mean gradient that those give; zero without SAGA
};

/// The weights are `scale * v`, and their sum over the steps is `scale_sum * v + rest`.
class LazyIterate final : public Iterate {
 public:
  LazyIterate(const Rows& rows, Point start, const Regularizer& regularizer, double least_decay)
      : rows_(&rows),
        regularizer_(regularizer),
        least_decay_(least_decay),
        has_intercept_(std::ssize(start) > rows.columns()),
        intercept_(has_intercept_ ? start.back() : 0),
        v_(std::move(start)),
        received_(regularizer.l1() > 0 ? rows.columns() : 0) {
    v_.resize(rows.columns());
  }

  [[nodiscard]] double predict(Index row) const override {
    return (scale_ * rows_->dot(row, v_.data())) + intercept_;
  }

  void step(Indices batch, const double* slopes, double size) override {
    scale_ *= std::max(1 - (size * regularizer_.curvature()), least_decay_);
    // The sum cancels as the scale falls, so the scale is folded in long before it underflows.
    if (std::abs(scale_) < 1e-4 || std::abs(scale_) > 1e4) fold();
    const double share = -size / std::ssize(batch);
    const double scaled_share = share / scale_;
    for (Index k = 0; k < std::ssize(batch); ++k) {
      if (slopes[k] == 0) continue;
      const double amount = scaled_share * slopes[k];
      rows_->add(batch[k], amount, v_.data());
      if (averaging()) rows_->add(batch[k], -scale_sum_ * amount, rest_.data());
      if (has_intercept_) intercept_ += share * slopes[k];
    }
    if (!received_.empty()) {
      owed_ += size * regularizer_.l1();
      for (const Index row : batch) rows_->for_entries(row, [&](Index j, double) { pay(j); });
    }
    if (averaging()) {
      scale_sum_ += scale_;
      intercept_sum_ += intercept_;
      ++summed_;
    }
  }

  Point position() override {
    Point x = v_;
    for (double& entry : x) entry *= scale_;
    // Columns that recent rows lacked still owe some of the L1 penalty.
    for (Index j = 0; j < std::ssize(received_); ++j) {
      double received = received_[j];
      x[j] = truncate_weight(x[j], owed_, received);
    }
    if (has_intercept_) x.push_back(intercept_);
    return x;
  }

  Point mean() override {
    if (summed_ == 0) return position();
    Point x = rest_;
    for (Index j = 0; j < std::ssize(x); ++j) x[j] = (x[j] + (scale_sum_ * v_[j])) / summed_;
    if (has_intercept_) x.push_back(intercept_sum_ / summed_);
    return x;
  }

  void restart_mean() override {
    rest_.assign(v_.size(), 0);
    scale_sum_ = intercept_sum_ = 0;
    summed_ = 0;
  }

 private:
  [[nodiscard]] bool averaging() const { return !rest_.empty(); }

  void fold() {
    for (Index j = 0; j < std::ssize(rest_); ++j) rest_[j] += scale_sum_ * v_[j];
    for (double& entry : v_) entry *= scale_;
    scale_ = 1;
    scale_sum_ = 0;
  }

  void pay(Index j) {
    const double moved = truncate_weight(scale_ * v_[j], owed_, received_[j]) / scale_;
    if (averaging()) rest_[j] -= scale_sum_ * (moved - v_[j]);
    v_[j] = moved;
  }

  const Rows* rows_;
  Regularizer regularizer_;
  double least_decay_;
  bool has_intercept_;
  double intercept_;
  Point v_;
  double scale_ = 1;
  Point received_;
  double owed_ = 0;
  Point rest_;
  double scale_sum_ = 0;
  double intercept_sum_ = 0;
  Index summed_ = 0;
};

class FramedIterate final : public Iterate {
 public:
  FramedIterate(const Rows& rows, const Point& start, const Regularizer& regularizer,
                const Frame& frame, Index period)
      : rows_(&rows),
        regularizer_(regularizer),
        frame_(&frame),
        period_(period),
        size_(std::ssize(start)),
        weights_(size_),
        received_(regularizer.l1() > 0 ? rows.columns() : 0) {
    std::ranges::copy(start, weights_.data());
    if (has_intercept()) level_ = start.back() + at_centre();
  }

  [[nodiscard]] double predict(Index row) const override {
    return rows_->dot(row, weights_.data(), frame_) + level_;
  }

  void step(Indices batch, const double* slopes, double size) override {
    const double share = -size / std::ssize(batch);
    for (Index k = 0; k < std::ssize(batch); ++k) {
      if (slopes[k] == 0) continue;
      rows_->add(batch[k], share * slopes[k], weights_.data(), frame_);
      if (has_intercept()) level_ += share * frame_->gains.back() * slopes[k];
    }
    unpaid_ += size;
    if (++pending_ == period_) settle();
  }

  Point position() override {
    settle();
    Point x(weights_.data(), weights_.data() + size_);
    if (has_intercept()) x.back() = level_ - at_centre();
    return x;
  }

  Point mean() override {
    settle();
    if (summed_ == 0) return position();
    Point x = sum_;
    for (double& entry : x) entry /= summed_;
    return x;
  }

  void restart_mean() override {
    settle();
    sum_.assign(size_, 0);
    summed_ = 0;
  }

 private:
  [[nodiscard]] bool has_intercept() const { return size_ > rows_->columns(); }

  [[nodiscard]] double at_centre() const {
    double sum = 0;
    for (const Index j : frame_->centred) sum += frame_->centre[j] * weights_[j];
    return sum;
  }

  /// Pays the penalty of the pending steps, by its proximal map, which is stable for any step.
  void settle() {
    if (pending_ == 0) return;
    const Index columns = rows_->columns();
    const double* gains = frame_->gains.data();
    double* weights = weights_.data();
    owed_ += unpaid_ * regularizer_.l1();
    for (Index j = 0; j < std::ssize(received_); ++j) {
      weights[j] = truncate_weight(weights[j], owed_ * gains[j], received_[j]);
    }
    if (const double decay = unpaid_ * regularizer_.curvature(); decay > 0) {
      for (Index j = 0; j < columns; ++j) weights[j] /= 1 + (decay * gains[j]);
    }
    if (!sum_.empty()) {
      const auto steps = static_cast<double>(pending_);
      for (Index j = 0; j < columns; ++j) sum_[j] += steps * weights[j];
      if (has_intercept()) sum_.back() += steps * (level_ - at_centre());
      summed_ += pending_;
    }
    unpaid_ = 0;
    pending_ = 0;
  }

  const Rows* rows_;
  Regularizer regularizer_;
  const Frame* frame_;
  Index period_;
  Index size_;
  Buffer<double> weights_;
  double level_ = 0;  // the prediction at the centre
  Index pending_ = 0;
  double unpaid_ = 0;
  Point received_;
  double owed_ = 0;
  Point sum_;
  Index summed_ = 0;
};

}  // namespace

std::unique_ptr<Iterate> eager_iterate(const Rows& rows, Point start,
                                       const Regularizer& regularizer, StepperOptions options,
                                       bool saga) {
  return std::make_unique<EagerIterate>(rows, std::move(start), regularizer, std::move(options),
                                        saga);
}

std::unique_ptr<Iterate> lazy_iterate(const Rows& rows, Point start, const Regularizer& regularizer,
                                      double least_decay) {
  return std::make_unique<LazyIterate>(rows, std::move(start), regularizer, least_decay);
}

std::unique_ptr<Iterate> framed_iterate(const Rows& rows, const Point& start,
                                        const Regularizer& regularizer, const Frame& frame,
                                        Index period) {
  return std::make_unique<FramedIterate>(rows, start, regularizer, frame, period);
}

}  // namespace pyoptim
