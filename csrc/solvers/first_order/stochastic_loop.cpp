#include "solvers/first_order/stochastic_loop.hpp"

#include "base/buffer.hpp"

namespace pyoptim {
namespace {

/// Shuffled rows defeat the hardware's prefetching, and each would cost a trip to memory.
void prefetch_ahead(const StochasticLoop& loop, Indices draws, Index now, Index distance) {
  const Examples& examples = loop.examples;
  if (now + (2 * distance) >= std::ssize(draws)) return;
  const Index later = draws[now + (2 * distance)];
  examples.rows->prefetch_place(later);
  __builtin_prefetch(examples.targets.data() + later);
  if (!examples.weights.empty()) __builtin_prefetch(examples.weights.data() + later);
  if (!loop.norms.empty()) __builtin_prefetch(loop.norms.data() + later);
  examples.rows->prefetch(draws[now + distance]);
}

/// The factor by which the row's rule changes a step of this size.
template <class TypedLoss>
double row_factor(const StochasticLoop& loop, const TypedLoss& loss, Index row, double prediction,
                  double size) {
  if (loop.rule == RowRule::plain) return 1;
  const double norm = loop.norms[row];
  if (loop.rule == RowRule::capped) {
    const double reach = size * loop.examples.weight(row) * norm;
    return reach > 1 ? 1 / reach : 1;
  }
  const double value = loss.value(prediction, loop.examples.target(row));
  if (loop.rule == RowRule::aggressive_2) return value / ((size * norm) + 0.5);
  return norm > 0 ? std::min(value / (size * norm), 1.0) : 0;
}

/// Applies the row's rule to its slope, and keeps the accounts that were asked for.
template <class TypedLoss>
void follow_up(StochasticLoop& loop, const TypedLoss& loss, Index row, double prediction,
               double size, double& slope) {
  const double weight = loop.examples.weight(row);
  if (weight == 0) return;
  const double target = loop.examples.target(row);
  if (loop.running_loss) *loop.running_loss += weight * loss.value(prediction, target);
  if (!loop.tangents.empty()) {
    Tangents& tangents = loop.tangents[row];
    ++tangents.visits;
    tangents.constant += (weight * loss.value(prediction, target)) - (slope * prediction);
    tangents.slope += slope;
  }
  slope *= row_factor(loop, loss, row, prediction, size);
}

template <class TypedLoss>
void run_steps(StochasticLoop& loop, const TypedLoss& loss, Indices draws, Index begin, Index end,
               const StepRule& steps, Index t) {
  constexpr Index cached_entries = 32'768;
  const Examples examples = loop.examples;
  const Rows& rows = *examples.rows;
  const bool in_cache = rows.count() * rows.mean_length() <= cached_entries;
  const bool plain = loop.rule == RowRule::plain && !loop.running_loss && loop.tangents.empty();
  const Index distance = std::clamp<Index>(512 / rows.mean_length(), 2, 16) + loop.batch_size - 1;
  Iterate& iterate = *loop.iterate;
  const Buffer<double> predictions(std::min(loop.batch_size, end - begin));
  const Buffer<double> slopes(std::min(loop.batch_size, end - begin));
  // Worked out apart, the divisions overlap. In the loop each step would wait for them.
  Point sizes(divide_up(end - begin, loop.batch_size));
  for (double& size : sizes) size = step_at(steps, t++);
  Index first = begin;
  for (const double size : sizes) {
    const Index count = std::min(loop.batch_size, end - first);
    const Indices batch = draws.subspan(first, count);
    iterate.predict(batch, predictions.data());
    for (Index k = 0; k < count; ++k) {
      const double weight = examples.weight(batch[k]);
      slopes[k] = weight > 0 ? weight * loss.slope(predictions[k], examples.target(batch[k])) : 0;
    }
    // Here, it overlaps the wait for the slopes.
    for (Index k = 0; !in_cache && k < count; ++k) prefetch_ahead(loop, draws, first + k, distance);
    for (Index k = 0; !plain && k < count; ++k)
      follow_up(loop, loss, batch[k], predictions[k], size, slopes[k]);
    iterate.step(batch, slopes.data(), size);
    first += count;
  }
}

}  // namespace

void StochasticLoop::run(Indices draws, Index begin, Index end, const StepRule& steps, Index t) {
  with_loss(examples.loss,
            [&](const auto& loss) { run_steps(*this, loss, draws, begin, end, steps, t); });
}

}  // namespace pyoptim
