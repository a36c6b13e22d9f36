#include "solvers/first_order/stochastic_loop.hpp"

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
  if (loop.rule == RowRule::capped)
    return 1 / std::max(size * loop.examples.weight(row) * norm, 1.0);
  const double value = loss.value(prediction, loop.examples.target(row));
  if (loop.rule == RowRule::aggressive_2) return value / ((size * norm) + 0.5);
  return norm > 0 ? std::min(value / (size * norm), 1.0) : 0;
}

template <class TypedLoss>
void run_steps(StochasticLoop& loop, const TypedLoss& loss, Indices draws, Index begin, Index end,
               const StepRule& steps, Index t) {
  constexpr Index cached_entries = 32'768;
  const Examples examples = loop.examples;
  const Rows& rows = *examples.rows;
  const bool in_cache = rows.count() * rows.mean_length() <= cached_entries;
  const Index distance = std::clamp<Index>(512 / rows.mean_length(), 2, 16);
  Iterate& iterate = *loop.iterate;
  Point slopes(std::min(loop.batch_size, end - begin));
  for (Index first = begin; first < end; first += loop.batch_size, ++t) {
    const Indices batch = draws.subspan(first, std::min(loop.batch_size, end - first));
    const double size = step_at(steps, t);
    for (Index k = 0; k < std::ssize(batch); ++k) {
      if (!in_cache) prefetch_ahead(loop, draws, first + k, distance);
      const Index row = batch[k];
      const double weight = examples.weight(row);
      slopes[k] = 0;
      if (weight == 0) continue;
      const double target = examples.target(row);
      const double prediction = iterate.predict(row);
      const double slope = loss.slope(prediction, target);
      slopes[k] = slope * (weight * row_factor(loop, loss, row, prediction, size));
      if (loop.running_loss) *loop.running_loss += weight * loss.value(prediction, target);
      if (!loop.tangents.empty()) {
        Tangents& tangents = loop.tangents[row];
        ++tangents.visits;
        tangents.constant += loss.value(prediction, target) - (slope * prediction);
        tangents.slope += slope;
      }
    }
    iterate.step(batch, slopes.data(), size);
  }
}

}  // namespace

void StochasticLoop::run(Indices draws, Index begin, Index end, const StepRule& steps, Index t) {
  with_loss(examples.loss,
            [&](const auto& loss) { run_steps(*this, loss, draws, begin, end, steps, t); });
}

}  // namespace pyoptim
