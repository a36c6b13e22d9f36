// The weights of mini-batch descent, kept on the card between stretches.
#include "cuda/descent/batches.hpp"
#include "solvers/first_order/iterates.hpp"

namespace pyoptim {
namespace cuda {
namespace {

constexpr std::array arrays{&Mover::gains,  &Mover::x,       &Mover::sum,         &Mover::previous,
                            &Mover::slopes, &Mover::squares, &Mover::denominators};

/// A Stepper on the host counts the steps, and is brought up to date when it is asked anything.
class CardIterate final : public Iterate {
 public:
  CardIterate(DenseExamples& examples, Stepper start, bool saga, bool predicts)
      : examples_(&examples),
        lane_(&examples.lane()),
        predicts_(predicts),
        stepper_(std::move(start)),
        mover_(stepper_.mover()),
        last_batches_(saga ? examples.count() : 0) {
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      std::span<double>& values = mover_.*arrays[k];
      values = copy(values, state_[k]);
    }
    const Bounds bounds = mover_.regularizer.bounds();
    mover_.regularizer = Regularizer(mover_.regularizer.penalty(),
                                     {copy(bounds.lower, lower_), copy(bounds.upper, upper_)});
    if (!saga) return;
    const Index size = examples.count() + std::ssize(mover_.x);
    lane_->zero(remembered_.reserve(size, *lane_), size);
  }

  void take(const Rows&, const Stretch& stretch) override {
    const Index count = stretch.count;
    // The last stretch ran while the host drew this one.
    lane_->wait();
    Stretch there = stretch;
    there.draws = copy(stretch.draws.first(count), draws_);
    there.sizes = copy(stretch.sizes, sizes_);
    there.targets = copy(std::span(stretch.targets, count), targets_).data();
    there.pulls = copy(std::span(stretch.pulls, count), pulls_).data();
    there.predictions = predictions_.reserve(count, *lane_);
    const Batches batches{there, mover_, stepper_.count(std::ssize(stretch.sizes)),
                          saga_for(stretch)};
    take_batches(*lane_, examples_->rows(), batches, stepper_.update(), room_);
    stale_ = true;
    if (!predicts_) return;
    lane_->download(stretch.predictions, there.predictions, count);
    lane_->wait();
  }

  Point position() override { return current().position(); }
  Point mean() override { return current().mean(); }
  [[nodiscard]] double pace(Index j) const override { return current().pace(j); }

  void restart_mean() override {
    stepper_.restart_mean();
    lane_->zero(mover_.sum.data(), std::ssize(mover_.sum));
  }

 private:
  template <class Values, class T>
  std::span<T> copy(const Values& values, Array<T>& to) {
    return {to.assign(values, *lane_), values.size()};
  }

  SagaMemory saga_for(const Stretch& stretch) {
    if (last_batches_.empty()) return {};
    std::vector<std::uint8_t> firsts(stretch.count);
    for (Index first = 0; first < stretch.count; first += stretch.batch_size) {
      ++batches_;
      for (Index k = first; k < std::min(first + stretch.batch_size, stretch.count); ++k) {
        firsts[k] = std::exchange(last_batches_[stretch.draws[k]], batches_) == batches_ ? 0 : 1;
      }
    }
    return {remembered_.data(), remembered_.data() + examples_->count(),
            firsts_.assign(firsts, *lane_)};
  }

  const Stepper& current() const {
    if (!stale_) return stepper_;
    const Mover here = stepper_.mover();
    for (const auto array : arrays) {
      lane_->download((here.*array).data(), (mover_.*array).data(), std::ssize(here.*array));
    }
    lane_->wait();
    stale_ = false;
    return stepper_;
  }

  DenseExamples* examples_;
  Lane* lane_;
  bool predicts_;
  mutable Stepper stepper_;
  mutable bool stale_ = false;
  Mover mover_;  // points to the card
  std::array<Array<double>, arrays.size()> state_;
  Array<double> lower_;
  Array<double> upper_;

  Array<Index> draws_;
  Array<double> sizes_;
  Array<double> targets_;
  Array<double> pulls_;
  Array<double> predictions_;
  Array<double> room_;

  Array<double> remembered_;
  Array<std::uint8_t> firsts_;
  std::vector<Index> last_batches_;  // in which each row was drawn; empty without SAGA
  Index batches_ = 0;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Iterate> cuda_iterate(DeviceExamples& examples, const Stepper& start, bool saga,
                                      bool predicts) {
  return std::make_unique<cuda::CardIterate>(dynamic_cast<cuda::DenseExamples&>(examples), start,
                                             saga, predicts);
}

}  // namespace pyoptim
