// The explicit Hessians of RowLosses.
#include "base/random.hpp"
#include "linalg/segment_sum.hpp"
#include "objective/hessian/parts.hpp"

namespace pyoptim {
namespace hessian {

Variables::Variables(const RowLosses& losses, Indices variables) {
  const ModelShape shape = losses.shape();
  for (const Index variable : variables) {
    const Index slot = variable / shape.outputs;
    if (!slots.empty() && slot < shape.columns && slot != slots.back() + 1) consecutive = false;
    slots.push_back(slot);
    outputs.push_back(variable % shape.outputs);
    centre.push_back(slot < std::ssize(losses.centre()) ? losses.centre()[slot] : 0);
  }
}

std::span<const double> curvatures_in(const RowLosses& losses, Index output, Point& room) {
  const Index outputs = losses.shape().outputs;
  const double* held = losses.curvatures();
  if (outputs == 1) return {held, held + losses.count()};
  const Interval wanted = output < 0 ? Interval{0, outputs} : Interval{output, output + 1};
  room.assign(losses.count(), 0);
  for (Index i = 0; i < losses.count(); ++i, held += outputs) {
    for (Index k = wanted.begin; k < wanted.end; ++k)
      room[i] += losses.terms().own_curvature(i, held[k]);
  }
  return room;
}

namespace {

/// Rows above a threshold are all kept, and those below it in proportion to their importance.
Picks pick_rows(std::span<const double> importance, double share) {
  const Index count = std::ssize(importance);
  // The threshold only sets the size of the sample, so some of the rows suffice to find it.
  Point seen;
  for (Index i = 0; share < 1 && i < count; i += (count / 4096) | 1) {
    if (importance[i] > 0) seen.push_back(importance[i]);
  }
  double threshold = seen.empty() ? 0 : infinity;
  for (int round = 0; !seen.empty() && round < 3; ++round) {
    double below = 0;
    Index above = 0;
    for (const double value : seen) {
      below += value * static_cast<double>(value < threshold);
      above += static_cast<Index>(value >= threshold);
    }
    threshold = std::min(threshold, below / std::max((share * std::ssize(seen)) - above, 1.0));
  }
  const Buffer<Index> positions(count);
  Random random(0);
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    positions[kept] = i;
    kept += static_cast<Index>(importance[i] > (threshold > 0 ? threshold * random.uniform() : 0));
  }
  Picks picks{{positions.data(), positions.data() + kept}, Point(kept, 1.0)};
  for (Index k = 0; threshold > 0 && k < kept; ++k) {
    picks.factors[k] = std::max(threshold / importance[positions[k]], 1.0);
  }
  return picks;
}

}  // namespace
}  // namespace hessian

Table RowLosses::hessian(Indices variables, const HessianEffort& effort) {
  const Index size = std::ssize(variables);
  const Index output = hessian::Variables(*this, variables).only_output();
  Point room;
  const auto picks = hessian::pick_rows(hessian::curvatures_in(*this, output, room), effort.share);
  const double by_pairs = workload_.pair_cycles(size, shape_.columns);
  if (by_pairs < workload_.block_cycles(size, effort.single_precision)) {
    const double cycles = by_pairs * std::ssize(picks.positions);
    if (auto found = hessian::by_pairs(*this, variables, picks, cycles)) return std::move(*found);
  }
  return hessian::by_blocks(*this, variables, picks, effort.single_precision);
}

Point RowLosses::hessian_diagonal() {
  const Index outputs = shape_.outputs;
  const Index first_intercept = shape_.columns * outputs;
  const Point zeros(centre_.empty() ? shape_.columns : 0);
  const double* centre = centre_.empty() ? zeros.data() : centre_.data();
  // Sparse rows leave out the centre's own square, which every row has.
  const double stored = rows_.sparse() ? 0 : 1;
  const auto add = [&](Index begin, Index end, double* sums, const Team& team) {
    Point amounts(outputs);
    for (Index i = begin; i < end; ++i) {
      if (i % 256 == 0) team.poll();
      for (Index k = 0; k < outputs; ++k) {
        const double held = curvatures_[(i * outputs) + k];
        amounts[k] = terms_.own_curvature(i, held);
        sums[first_intercept + k] += amounts[k];
      }
      const double first = amounts[0];
      const auto square = [&](Index j, double x) {
        return stored > 0 ? (x - centre[j]) * (x - centre[j]) : x * (x - (2 * centre[j]));
      };
      if (outputs > 1) {
        rows_.for_entries(members_[i], [&](Index j, double x) {
          add_scaled(square(j, x), amounts, {sums + (j * outputs), amounts.size()});
        });
      } else if (first > 0) {
        rows_.for_entries(members_[i], [&](Index j, double x) { sums[j] += first * square(j, x); });
      }
    }
  };
  Point diagonal =
      sum_over_segments(count(), first_intercept + outputs, 2 * pass_cycles(), *team_, add);
  for (Index v = 0; stored == 0 && v < std::ssize(centre_) * outputs; ++v) {
    const double own =
        centre[v / outputs] * centre[v / outputs] * diagonal[first_intercept + (v % outputs)];
    diagonal[v] = std::max(diagonal[v] + own, 1e-15 * own);
  }
  diagonal.resize(shape_.size());
  return diagonal;
}

}  // namespace pyoptim
