#include "solvers/first_order/stochastic_loop.hpp"

#include "base/buffer.hpp"
#include "objective/loss_batch.hpp"

namespace pyoptim {
namespace {

/// Adds to the running loss and the tangents, from the predictions that the steps saw.
void keep_accounts(StochasticLoop& loop, const Stretch& stretch, const double* weights) {
  std::array<double, LossBatch::longest> slopes;      // NOLINT(*-init)
  std::array<double, LossBatch::longest> curvatures;  // NOLINT(*-init)
  for (Index first = 0; loop.running_loss && first < stretch.count; first += LossBatch::longest) {
    const LossBatch batch{std::min(LossBatch::longest, stretch.count - first),
                          stretch.targets + first,
                          weights + first,
                          stretch.predictions + first,
                          slopes.data(),
                          curvatures.data()};
    *loop.running_loss += derive_losses(stretch.loss, batch, true, simd::routines<double>());
  }
  if (loop.tangents.empty()) return;
  with_loss(stretch.loss, [&](const auto& loss) {
    for (Index k = 0; k < stretch.count; ++k) {
      const double prediction = stretch.predictions[k];
      const double slope = weights[k] * loss.slope(prediction, stretch.targets[k]);
      Tangents& tangents = loop.tangents[stretch.draws[k]];
      ++tangents.visits;
      tangents.constant +=
          (weights[k] * loss.value(prediction, stretch.targets[k])) - (slope * prediction);
      tangents.slope += slope;
    }
  });
}

}  // namespace

void StochasticLoop::run(Indices draws, Index begin, Index end, const StepRule& steps, Index t) {
  constexpr Index cached_entries = 32'768;
  const Rows& rows = *examples.rows;
  const Index count = end - begin;
  draws = draws.subspan(begin);
  const Buffer<double> room((5 * count) + 1);
  double* targets = room.data();
  double* weights = targets + count;
  double* pulls = rule == RowRule::capped ? weights + count : weights;
  const std::span sizes(room.data() + (4 * count), divide_up(count, batch_size));
  fill_steps(steps, t, sizes);
  examples.gather(draws.first(count), targets, weights);
  if (rule == RowRule::capped) {
    for (Index k = 0; k < count; ++k) pulls[k] = weights[k] * norms[draws[k]];
    for (Index k = 0; k < count; ++k) {
      pulls[k] = weights[k] / std::max(1.0, sizes[batch_size == 1 ? k : k / batch_size] * pulls[k]);
    }
  }
  const bool in_cache = rows.count() * rows.mean_length() <= cached_entries;
  const Index ahead = std::clamp<Index>(512 / rows.mean_length(), 2, 16) + batch_size - 1;
  const Stretch stretch{examples.loss,
                        rule,
                        norms,
                        draws,
                        count,
                        batch_size,
                        in_cache ? 0 : ahead,
                        sizes,
                        targets,
                        pulls,
                        room.data() + (3 * count)};
  iterate->take(rows, stretch);
  if (!running_loss && tangents.empty()) return;
  for (Index k = 0; k < count; ++k) {
    if (weights[k] == 0) stretch.predictions[k] = targets[k] = 0;  // their loss may overflow
  }
  keep_accounts(*this, stretch, weights);
}

}  // namespace pyoptim
