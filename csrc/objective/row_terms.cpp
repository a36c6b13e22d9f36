#include "objective/row_terms.hpp"

#include <array>
#include <utility>

#include "linalg/row_outputs.hpp"
#include "objective/loss_batch.hpp"

namespace pyoptim {
namespace {

static_assert(RowOutputs::longest_batch <= LossBatch::longest);
using Scratch = std::array<double, LossBatch::longest>;

double derive_rounded(const RowTerms& terms, const TermBatch& batch, bool with_value) {
  const losses::Rounded loss = terms.rounded();
  const double* __restrict y = &terms.targets[batch.first];
  const double* __restrict weights = &terms.weights[batch.first];
  const double* __restrict before = &terms.multipliers[batch.first];
  const double* __restrict p = batch.predictions;
  Scratch values;  // NOLINT(*-init): filled below
  for (Index i = 0; i < batch.count; ++i) {
    const double pull = loss.pull(p[i], y[i], before[i]);
    const double u = loss.multiplier(pull, y[i]);
    batch.slopes[i] = -weights[i] * u;
    batch.curvatures[i] = weights[i] * loss.curvature(pull, u);
    values[i] = weights[i] * loss.value(p[i], y[i], before[i], u);
  }
  return with_value ? std::reduce(values.begin(), values.begin() + batch.count) : 0;
}

/// log(sum over k of exp(p_k)) - p_y
double derive_softmax(const RowTerms& terms, const TermBatch& batch, bool with_value) {
  const Index outputs = terms.outputs;
  Scratch others{};
  double sum = 0;
  // The exponentials pass through the slopes, which are padded.
  for (Index i = 0; i < batch.count; ++i) {
    const double* p = batch.predictions + (i * outputs);
    double top = p[0];
    for (Index k = 1; k < outputs; ++k) top = std::max(top, p[k]);
    for (Index k = 0; k < outputs; ++k) batch.slopes[(i * outputs) + k] = p[k] - top;
    sum += terms.weights[batch.first + i] *
           (top - p[static_cast<Index>(terms.targets[batch.first + i])]);
  }
  const Index values = batch.count * outputs;
  std::fill(batch.slopes + values, batch.slopes + round_up(values, simd::padding), 0.0);
  terms.simd->exponentials(batch.slopes, values);
  for (Index i = 0; i < batch.count; ++i) {
    double* slopes = batch.slopes + (i * outputs);
    double* probabilities = batch.curvatures + (i * outputs);
    const auto target = static_cast<Index>(terms.targets[batch.first + i]);
    // The rest are summed apart, so that a small loss and its slope keep their digits.
    const double own = std::exchange(slopes[target], 0.0);
    const double rest = std::reduce(slopes, slopes + outputs);
    const double scale = 1 / (own + rest);
    const double weight = terms.weights[batch.first + i];
    for (Index k = 0; k < outputs; ++k) {
      probabilities[k] = scale * slopes[k];
      slopes[k] = weight * probabilities[k];
    }
    probabilities[target] = scale * own;
    slopes[target] = -weight * scale * rest;
    others[i] = rest + (own - 1);
  }
  if (!with_value) return 0;
  terms.simd->logarithms_of_one_plus(others.data(), batch.count);
  return sum + std::transform_reduce(others.begin(), others.begin() + batch.count,
                                     &terms.weights[batch.first], 0.0);
}

/// -log of the target's probability, which may have underflowed.
double surprise(const RowTerms& terms, const double* p, double target) {
  if (terms.outputs == 1) return losses::Logistic::value(p[0], target);
  const double top = *std::max_element(p, p + terms.outputs);
  double total = 0;
  for (Index k = 0; k < terms.outputs; ++k) total += std::exp(p[k] - top);
  return top + std::log(total) - p[static_cast<Index>(target)];
}

/// The weighted divergences from the rows' probabilities, which give the wrong classes `wrong` in
/// all, to those that give them `share` of that. The batch holds its slopes.
double divergences(const RowTerms& terms, const TermBatch& batch, double share) {
  const Index outputs = terms.outputs;
  const double* weights = &terms.weights[batch.first];
  const double* targets = &terms.targets[batch.first];
  Scratch wrong{};
  Scratch log_right{};
  Scratch log_kept{};
  for (Index i = 0; i < batch.count; ++i) {
    const Index at = (i * outputs) + (outputs > 1 ? static_cast<Index>(targets[i]) : 0);
    wrong[i] = std::min(std::abs(batch.slopes[at]) / weights[i], 1.0);
    log_right[i] = -wrong[i];
    log_kept[i] = -share * wrong[i];
  }
  terms.simd->logarithms_of_one_plus(log_right.data(), batch.count);
  terms.simd->logarithms_of_one_plus(log_kept.data(), batch.count);
  const double log_share = share > 0 ? std::log(share) : 0;
  double sum = 0;
  for (Index i = 0; i < batch.count; ++i) {
    const double loss = wrong[i] < 0.95
                            ? -log_right[i]
                            : surprise(terms, batch.predictions + (i * outputs), targets[i]);
    const double moved = share * wrong[i];
    sum += weights[i] * ((moved * log_share) + ((1 - moved) * (log_kept[i] + loss)));
  }
  return sum;
}

}  // namespace

RowTerms::RowTerms(const Loss& given, Index output_count, Index rows, double first_band)
    : loss(given),
      outputs(output_count),
      // One allocation, which is then often large enough for huge pages.
      storage(std::make_shared<Buffer<double>>(((kinked() ? 4 : 2) * rows) + 1)),
      targets(storage->data(), rows),
      weights(storage->data() + rows, rows),
      band(first_band) {
  if (!kinked()) return;
  multipliers = std::span(storage->data() + (2 * rows), rows);
  expected = std::span(storage->data() + (3 * rows), rows);
}

double RowTerms::derive(const TermBatch& batch, bool with_value) const {
  if (outputs > 1) return derive_softmax(*this, batch, with_value);
  if (kinked()) return derive_rounded(*this, batch, with_value);
  return derive_losses(loss,
                       {batch.count, &targets[batch.first], &weights[batch.first],
                        batch.predictions, batch.slopes, batch.curvatures},
                       with_value, *simd);
}

Audit RowTerms::audit(const TermBatch& batch, double share) const {
  Audit found{derive(batch, true), 0};
  if (kinked()) {
    const losses::Rounded typed = rounded();
    found.loss = 0;
    for (Index i = 0; i < batch.count; ++i) {
      const Index row = batch.first + i;
      const double p = batch.predictions[i];
      const double u =
          typed.multiplier(typed.pull(p, targets[row], multipliers[row]), targets[row]);
      const double value = typed.sharp_value(p, targets[row]);
      found.loss += weights[row] * value;
      found.slack += weights[row] * (value - typed.support(p, targets[row], u));
    }
  } else if (loss.type != LossType::logistic) {
    // Exact for a squared distance from an interval, which is all that is audited.
    found.slack = (1 - share) * (1 - share) * found.loss;
  } else if (share < 1) {
    found.slack = divergences(*this, batch, share);
  }
  return found;
}

void RowTerms::bridge(const TermBatch& batch) const {
  const losses::Rounded typed = rounded();
  const double* y = &targets[batch.first];
  const double* weight = &weights[batch.first];
  const double* before = &multipliers[batch.first];
  const double* aim = &expected[batch.first];
  const double* p = batch.predictions;
  const double* slopes = batch.slopes;
  Scratch secants;  // NOLINT(*-init): filled below
  for (Index i = 0; i < batch.count; ++i) {
    const double miss = std::abs(slopes[i] + (weight[i] * aim[i]));
    const double kept = miss > 1e-3 * weight[i] ? miss : 0;
    secants[i] = kept / (std::max(typed.distance(p[i], y[i], before[i]), 0.0) + (typed.band / 2));
  }
  for (Index i = 0; i < batch.count; ++i) {
    const double own = batch.curvatures[i];
    const double secant = secants[i];
    batch.curvatures[i] = own > 0 ? own : secant;
  }
}

void RowTerms::expect(const TermBatch& batch, const double* changes) const {
  const losses::Rounded typed = rounded();
  for (Index i = 0, row = batch.first; i < batch.count; ++i, ++row) {
    const double y = targets[row];
    const double now = typed.multiplier(typed.pull(batch.predictions[i], y, multipliers[row]), y);
    const double next =
        typed.multiplier(now - (batch.curvatures[i] * changes[i] / weights[row]), y);
    expected[row] = next * now < 0 ? 0 : next;
  }
}

void RowTerms::curve(Index first, Index count, const double* curvatures, const double* changes,
                     double* out) const {
  if (outputs == 1) {
    for (Index i = 0; i < count; ++i) out[i] = curvatures[i] * changes[i];
    return;
  }
  for (Index at = 0; at < count * outputs; at += outputs) {
    const double* q = curvatures + at;
    const double mean = std::transform_reduce(q, q + outputs, changes + at, 0.0);
    const double weight = weights[first++];
    for (Index k = 0; k < outputs; ++k) out[at + k] = weight * q[k] * (changes[at + k] - mean);
  }
}

RowTerms RowTerms::subset(Indices positions) const {
  RowTerms part(loss, outputs, std::ssize(positions), band);
  for (const auto array :
       {&RowTerms::targets, &RowTerms::weights, &RowTerms::multipliers, &RowTerms::expected}) {
    for (Index k = 0; k < std::ssize(part.*array); ++k)
      (part.*array)[k] = (this->*array)[positions[k]];
  }
  return part;
}

}  // namespace pyoptim
