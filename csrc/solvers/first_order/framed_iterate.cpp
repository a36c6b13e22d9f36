// The iterate of the automatic schedule.
#include "base/buffer.hpp"
#include "solvers/first_order/direct_iterate.hpp"

namespace pyoptim {
namespace {

class FramedIterate final : public DirectIterate<FramedIterate> {
 public:
  FramedIterate(const Rows& rows, const Point& start, const Regularizer& regularizer,
                const Framing& framing)
      : DirectIterate(rows),
        regularizer_(regularizer),
        framing_(&framing),
        frame_(&framing.frame),
        size_(std::ssize(start)),
        weights_(rows.columns() + 1),
        level_(&weights_[rows.columns()]),
        received_(regularizer.l1() > 0 ? rows.columns() : 0) {
    std::ranges::copy(start, weights_.data());
    *level_ = has_intercept() ? start.back() + at_centre() : 0;
  }

  Point position() override {
    settle();
    Point x(weights_.data(), weights_.data() + size_);
    if (has_intercept()) x.back() = *level_ - at_centre();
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

  std::span<double> coordinates() override {
    settle();
    return {weights_.data(), level_ + 1};
  }

 private:
  friend DirectIterate;

  void predict_on(const auto& rows, Indices batch, double* out) const {
    rows.dot_each(batch, weights_.data(), out, frame_);
    for (double& product : std::span(out, batch.size())) product += *level_;
  }

  void step_on(const auto& rows, Indices batch, const double* slopes, double size) {
    const double share = -size / std::ssize(batch);
    rows.add_each(batch, slopes, share * framing_->common_gain, weights_.data(), frame_);
    if (has_intercept())
      *level_ += share * framing_->intercept_gain *
                 std::accumulate(slopes + 1, slopes + batch.size(), *slopes);
    unpaid_ += size * framing_->common_gain;
    if (++pending_ == framing_->period) settle();
  }

  [[nodiscard]] bool has_intercept() const { return size_ > rows_->columns(); }

  [[nodiscard]] double at_centre() const {
    double sum = 0;
    for (const Index j : frame_->centred) sum += frame_->centre[j] * weights_[j];
    return sum;
  }

  /// Pays the penalty of the pending steps, by its proximal map, which is stable for any step.
  [[gnu::noinline]] void settle() {
    if (pending_ == 0) return;
    const Index columns = rows_->columns();
    const Point& gains = frame_->gains;
    double* weights = weights_.data();
    owed_ += unpaid_ * regularizer_.l1();
    for (Index j = 0; j < std::ssize(received_); ++j) {
      weights[j] =
          truncate_weight(weights[j], owed_ * (gains.empty() ? 1 : gains[j]), received_[j]);
    }
    const double decay = unpaid_ * regularizer_.curvature();
    if (decay > 0 && gains.empty()) {
      const double factor = 1 / (1 + decay);
      for (Index j = 0; j < columns; ++j) weights[j] *= factor;
    } else if (decay > 0) {
      for (Index j = 0; j < columns; ++j) weights[j] /= 1 + (decay * gains[j]);
    }
    if (!sum_.empty()) {
      const auto steps = static_cast<double>(pending_);
      for (Index j = 0; j < columns; ++j) sum_[j] += steps * weights[j];
      if (has_intercept()) sum_.back() += steps * (*level_ - at_centre());
      summed_ += pending_;
    }
    unpaid_ = 0;
    pending_ = 0;
  }

  Regularizer regularizer_;
  const Framing* framing_;
  const Frame* frame_;
  Index size_;
  Buffer<double> weights_;
  double* level_;  // after the weights: the prediction at the centre
  Index pending_ = 0;
  double unpaid_ = 0;
  Point received_;
  double owed_ = 0;
  Point sum_;
  Index summed_ = 0;
};

}  // namespace

std::unique_ptr<Iterate> framed_iterate(const Rows& rows, const Point& start,
                                        const Regularizer& regularizer, const Framing& framing) {
  return std::make_unique<FramedIterate>(rows, start, regularizer, framing);
}

}  // namespace pyoptim
