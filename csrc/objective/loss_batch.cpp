#include "objective/loss_batch.hpp"

#include <array>
#include <numeric>

#include "objective/losses.hpp"

namespace pyoptim {
namespace {

using Scratch = std::array<double, LossBatch::longest>;

template <class Loss>
double derive_each(Loss loss, const LossBatch& batch, bool with_value,
                   const simd::Routines<double>& simd) {
  const double* __restrict y = batch.targets;
  const double* __restrict weights = batch.weights;
  const double* __restrict p = batch.predictions;
  for (Index i = 0; i < batch.count; ++i) {
    batch.slopes[i] = weights[i] * loss.slope(p[i], y[i]);
    batch.curvatures[i] = weights[i] * loss.curvature(p[i], y[i]);
  }
  if (!with_value) return 0;
  Scratch values;  // NOLINT(*-init): filled below
  for (Index i = 0; i < batch.count; ++i) values[i] = loss.value(p[i], y[i]);
  return simd.dot_row(values.data(), nullptr, weights, batch.count);
}

double derive_each(losses::Logistic, const LossBatch& batch, bool with_value,
                   const simd::Routines<double>& simd) {
  using losses::Logistic;
  const double* __restrict y = batch.targets;
  const double* __restrict weights = batch.weights;
  const double* __restrict p = batch.predictions;
  Scratch odds{};
  for (Index i = 0; i < batch.count; ++i) odds[i] = -std::abs(p[i]);
  simd.exponentials(odds.data(), batch.count);
  for (Index i = 0; i < batch.count; ++i) {
    const double likelier = 1 / (1 + odds[i]);
    batch.slopes[i] = weights[i] * Logistic::slope_from(odds[i], likelier, p[i], y[i]);
    batch.curvatures[i] = weights[i] * Logistic::curvature_from(odds[i], likelier);
  }
  if (!with_value) return 0;
  simd.logarithms_of_one_plus(odds.data(), batch.count);
  for (Index i = 0; i < batch.count; ++i) odds[i] = Logistic::value_from(odds[i], p[i], y[i]);
  return simd.dot_row(odds.data(), nullptr, weights, batch.count);
}

}  // namespace

double derive_losses(const Loss& loss, const LossBatch& batch, bool with_value,
                     const simd::Routines<double>& simd) {
  return with_loss(loss,
                   [&](const auto& typed) { return derive_each(typed, batch, with_value, simd); });
}

}  // namespace pyoptim
