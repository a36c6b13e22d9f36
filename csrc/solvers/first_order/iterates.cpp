#include "solvers/first_order/iterates.hpp"

#include <utility>

#include "base/buffer.hpp"
#include "solvers/first_order/direct_iterate.hpp"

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

  void predict(Indices batch, double* out) const override {
    rows_->dot_each(batch, stepper_.position().data(), out);
  }

  void step(Indices batch, const double* slopes, double size) override {
    const double share = 1.0 / std::ssize(batch);
    gradient_ = remembered_gradient_;
    rows_->add_each(batch, remembered_.empty() ? slopes : news_of(batch, slopes), share,
                    gradient_.data());
    stepper_.step(gradient_, size);
    if (remembered_.empty()) return;
    // A row that comes twice in the batch is news only once.
    for (Index k = 0; k < std::ssize(batch); ++k)
      news_[k] = slopes[k] - std::exchange(remembered_[batch[k]], slopes[k]);
    rows_->add_each(batch, news_.data(), 1.0 / rows_->count(), remembered_gradient_.data());
  }

  Point position() override { return stepper_.position(); }
  Point mean() override { return stepper_.mean(); }
  void restart_mean() override { stepper_.restart_mean(); }
  [[nodiscard]] double pace(Index j) const override { return stepper_.pace(j); }

 private:
  const double* news_of(Indices batch, const double* slopes) {
    news_.resize(batch.size());
    for (Index k = 0; k < std::ssize(batch); ++k) news_[k] = slopes[k] - remembered_[batch[k]];
    return news_.data();
  }

  const Rows* rows_;
  Stepper stepper_;
  Point gradient_;
  Point news_;
  Point remembered_;           // SAGA's last slope of each row
  Point remembered_gradient_;  // the mean gradient that those give; zero without SAGA
};

/// The weights are `scale * v`, and their sum over the steps is `scale_sum * v + rest`.
class LazyIterate final : public DirectIterate<LazyIterate> {
 public:
  LazyIterate(const Rows& rows, Point start, const Regularizer& regularizer, double least_decay)
      : DirectIterate(rows),
        regularizer_(regularizer),
        least_decay_(least_decay),
        has_intercept_(std::ssize(start) > rows.columns()),
        intercept_(has_intercept_ ? start.back() : 0),
        v_(std::move(start)),
        received_(regularizer.l1() > 0 ? rows.columns() : 0) {
    v_.resize(rows.columns());
  }

  void predict_on(const auto& rows, Indices batch, double* out) const {
    rows.dot_each(batch, v_.data(), out, nullptr);
    for (double& product : std::span(out, batch.size())) product = (scale_ * product) + intercept_;
  }

  void step_on(const auto& rows, Indices batch, const double* slopes, double size) {
    scale_ *= std::max(1 - (size * regularizer_.curvature()), least_decay_);
    // The sum cancels as the scale falls, so the scale is folded in long before it underflows.
    if (std::abs(scale_) < 1e-4 || std::abs(scale_) > 1e4) fold();
    const double share = -size / std::ssize(batch);
    const double scaled_share = share / scale_;
    rows.add_each(batch, slopes, scaled_share, v_.data(), nullptr);
    if (averaging())
      rows.add_each(batch, slopes, -scale_sum_ * scaled_share, rest_.data(), nullptr);
    if (has_intercept_) intercept_ += share * std::accumulate(slopes, slopes + batch.size(), 0.0);
    if (!received_.empty()) pay_for(batch, size);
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

  [[gnu::noinline]] void fold() {
    for (Index j = 0; j < std::ssize(rest_); ++j) rest_[j] += scale_sum_ * v_[j];
    for (double& entry : v_) entry *= scale_;
    scale_ = 1;
    scale_sum_ = 0;
  }

  [[gnu::noinline]] void pay_for(Indices batch, double size) {
    owed_ += size * regularizer_.l1();
    for (const Index row : batch) rows_->for_entries(row, [&](Index j, double) { pay(j); });
  }

  void pay(Index j) {
    const double moved = truncate_weight(scale_ * v_[j], owed_, received_[j]) / scale_;
    if (averaging()) rest_[j] -= scale_sum_ * (moved - v_[j]);
    v_[j] = moved;
  }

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

}  // namespace

void Iterate::take(const Rows& rows, const Stretch& stretch) {
  const Buffer<double> slopes(std::min(stretch.batch_size, stretch.count));
  stretch.take(
      rows, stretch.batch_size, slopes.data(),
      [&](Indices batch, double* out) { predict(batch, out); },
      [&](Indices batch, const double* found, double size) { step(batch, found, size); });
}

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

}  // namespace pyoptim
