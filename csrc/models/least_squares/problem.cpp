#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {

std::vector<double> Problem::noise() const {
  const Index rows = origin ? origin->rows : design.rows();
  const double growth = std::sqrt(rows) + std::min(rows, design.columns());
  const double arithmetic = std::max(options.tol, 8 * unit_roundoff<double> * growth);
  const double precision = origin ? origin->precision : design.precision();
  std::vector<double> lengths(design.columns());
  for (Index j = 0; j < design.columns(); ++j) {
    // The input was rounded before its mean came off.
    const double mean = origin ? origin->means[j] : design.shifts[j] + design.drifts[j];
    const double magnitude = std::hypot(design.spreads[j], mean);
    const double length = (precision * magnitude) + (arithmetic * design.spreads[j]);
    // A column so faint that this underflows counts as zero.
    lengths[j] = length > 0 ? length : 1;
  }
  return lengths;
}

double term_size(const Design& design, const Trials& trials, Index trial) {
  const Design* targets = trials.targets;
  double squares =
      targets != nullptr ? std::pow(targets->spreads[trials.first_target + trial], 2) : 0;
  for (Index j = 0; j < design.columns(); ++j) {
    squares += std::pow(design.spreads[j] * trials.weights(j, trial), 2);
  }
  return squares > 0 ? std::sqrt(squares) : 1;
}

}  // namespace pyoptim::least_squares
