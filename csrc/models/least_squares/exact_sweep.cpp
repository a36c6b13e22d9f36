#include "models/least_squares/sweep.hpp"

namespace pyoptim::least_squares {
namespace {

/// A sum with the rounding errors of its terms and additions kept beside it.
struct LongSum {
  double high = 0;
  double low = 0;

  void add(double term) {
    const double sum = high + term;
    const double part = sum - high;
    low += (high - (sum - part)) + (term - part);
    high = sum;
  }

  /// Halves of 26 bits multiply exactly, so no fused instruction is needed.
  void add_product(double first, double second) {
    const auto upper_half = [](double value) {
      const double spread = value * (0x1p27 + 1);
      return spread - (spread - value);
    };
    const double a = upper_half(first);
    const double b = upper_half(second);
    const double product = first * second;
    add(product);
    low += ((((a * b) - product) + (a * (second - b))) + ((first - a) * b)) +
           ((first - a) * (second - b));
  }

  void add_product(const LongSum& first, double second) {
    add_product(first.high, second);
    low += first.low * second;
  }

  /// After cancellation the low part can be the larger, and would multiply inexactly.
  [[nodiscard]] LongSum normalised() const {
    LongSum sum{high};
    sum.add(low);
    return sum;
  }

  [[nodiscard]] double value() const { return high + low; }
};

/// The weighted sums of the residual times each column, then times itself, then alone.
std::vector<LongSum> sum_rows(const Design& design, const Trials& trials, Index trial,
                              Interval part, const Team& team) {
  const WeightedRows& rows = design.weighted_rows();
  const Index width = design.columns();
  const Index target = trials.first_target + trial;
  const auto weights = trials.weights.column(trial);
  RowReader reader(design.matrix());
  RowReader target_reader(trials.targets->matrix());
  std::vector<LongSum> sums(width + 2);
  for (Index i = part.begin; i < part.end; ++i) {
    if (i % 16 == 0) team.poll();
    const auto row = reader.nonzeros(rows.place(i));
    LongSum residual{target_reader.dense(rows.place(i))[target] * trials.targets->scales[target]};
    residual.add(-trials.intercepts[trial]);
    for (const auto& [j, value] : row) residual.add_product(value * design.scales[j], -weights[j]);
    LongSum weighted;
    weighted.add_product(residual.normalised(), rows.weight(i));
    for (const auto& [j, value] : row) sums[j].add_product(weighted, value * design.scales[j]);
    sums[width].add(weighted.value() * residual.value());
    sums[width + 1].add_product(weighted, 1);
  }
  return sums;
}

}  // namespace

Sweep exact_sweep(const Design& design, const Trials& trials, bool centred, const Team& team) {
  const Index width = design.columns();
  const Index count = trials.weights.columns;
  const Index rows = design.rows();
  const Index segments = std::clamp<Index>(rows / 256, 1, 32);
  const double total = design.weighted_rows().total();
  Sweep found{{width, count}, std::vector<double>(count)};
  std::vector<std::vector<LongSum>> parts(segments);
  for (Index t = 0; t < count; ++t) {
    team.for_each(segments, 30 * design.entries(), [&](Index s, int) {
      parts[s] =
          sum_rows(design, trials, t, {s * rows / segments, (s + 1) * rows / segments}, team);
    });
    std::vector<LongSum>& sums = parts[0];
    for (Index s = 1; s < segments; ++s) {
      for (Index j = 0; j < width + 2; ++j) sums[j].add_product(parts[s][j], 1);
    }
    const LongSum residual_sum = sums[width + 1].normalised();
    for (Index j = 0; j < width; ++j) {
      sums[j].add_product(residual_sum, -design.shifts[j]);
      sums[j].add_product(residual_sum, -design.drifts[j]);
      found.descents(j, t) = sums[j].value() / total;
    }
    const double mean = centred ? residual_sum.value() / total : 0;
    found.squares[t] = std::max((sums[width].value() / total) - (mean * mean), 0.0);
    found.mean_residuals[t] = mean;
  }
  return found;
}

void set_intercepts(const Design& design, Trials& trials) {
  for (Index t = 0; t < trials.weights.columns; ++t) {
    LongSum intercept{trials.targets->shifts[trials.first_target + t]};
    intercept.add(trials.targets->drifts[trials.first_target + t]);
    for (Index j = 0; j < design.columns(); ++j) {
      intercept.add_product(design.shifts[j], -trials.weights(j, t));
      intercept.add_product(design.drifts[j], -trials.weights(j, t));
    }
    trials.intercepts[t] = intercept.value();
  }
}

}  // namespace pyoptim::least_squares
