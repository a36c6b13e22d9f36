// The losses of a list of rows and their derivatives, given the rows' predictions.
#pragma once

#include <memory>

#include "base/buffer.hpp"
#include "objective/loss_sum.hpp"
#include "objective/losses.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

/// The rows `first .. first + count`, which have `outputs` values each in every array.
struct TermBatch {
  Index first;
  Index count;
  const double* predictions;
  double* slopes;
  /// With several outputs, the probabilities q, and a row's Hessian is weight (diag(q) - qq').
  double* curvatures;
};

struct RowTerms {
  /// The arrays are left for the caller to fill. Copies share them.
  RowTerms(const Loss& given, Index output_count, Index rows, double first_band = 1);

  Loss loss;
  /// More than one means the softmax, and a target is then an output.
  Index outputs;
  std::shared_ptr<Buffer<double>> storage;
  std::span<double> targets;
  std::span<double> weights;
  /// Only for a loss with kinks; see losses::Rounded.
  std::span<double> multipliers;
  double band;
  /// Where Newton's equations last expected the multipliers to be; see `bridge`.
  std::span<double> expected;
  const simd::Routines<double>* simd = &simd::routines<double>();

  [[nodiscard]] bool kinked() const { return !traits_of(loss).smooth; }
  [[nodiscard]] losses::Rounded rounded() const {
    const bool one_sided = traits_of(loss).classifies;
    return {one_sided ? 0 : loss.width, band, one_sided ? 0.5 : 0.0};
  }

  /// Fills in the weighted derivatives, and returns the weighted sum of the losses if it is wanted.
  [[nodiscard]] double derive(const TermBatch& batch, bool with_value) const;
  /// Overwrites the slopes and the curvatures.
  [[nodiscard]] Audit audit(const TermBatch& batch, double share) const;

  /// A row that lies beside a kink has no curvature, so a plain Newton step runs over it. If its
  /// multiplier was expected elsewhere, this gives it the curvature of the secant to the kink, as
  /// in the primal-dual method of Chan, Golub and Mulet.
  void bridge(const TermBatch& batch) const;
  /// Takes note of a step that will change the predictions by `changes`.
  void expect(const TermBatch& batch, const double* changes) const;

  /// A row's second derivative in one output, from what a batch holds for that.
  [[nodiscard]] double own_curvature(Index row, double held) const {
    return outputs == 1 ? held : weights[row] * held * (1 - held);
  }

  /// out = the rows' Hessians times `changes`
  void curve(Index first, Index count, const double* curvatures, const double* changes,
             double* out) const;

  [[nodiscard]] RowTerms subset(Indices positions) const;
};

}  // namespace pyoptim
