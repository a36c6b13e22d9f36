#include "models/least_squares/sweep.hpp"

#include "base/buffer.hpp"
#include "linalg/echelon.hpp"
#include "linalg/segment_sum.hpp"
#include "linalg/typed_rows.hpp"
#include "simd/routines.hpp"

namespace pyoptim::least_squares {
namespace {

/// The sums of one trial are its descent, then the squared residual, then the mean residual.
constexpr Index extra_sums = 2;

/// The b's of a block of rows, by rows.
class TargetBlock {
 public:
  TargetBlock(const Trials& trials, Index rows)
      : trials_(&trials), count_(trials.weights.columns), values_(rows * count_) {}

  void load(Interval rows) {
    if (trials_->targets == nullptr) return;
    const Index first = trials_->first_target;
    trials_->targets->read(rows, {first, first + count_}, values_.data());
  }

  double operator()(Index i, Index trial) const { return values_[(i * count_) + trial]; }

 private:
  const Trials* trials_;
  Index count_;
  std::vector<double> values_;
};

void add_dense(const Design& design, const Trials& trials, Interval all, double* sums,
               const Team& team) {
  const auto& simd = simd::routines<double>();
  const Index width = design.columns();
  const Index height = design.block_rows();
  const Buffer<double> block(height * width);
  TargetBlock targets(trials, height);
  std::vector<const double*> starts(height + simd::rows_ahead, block.data());
  for (Index i = 0; i < height; ++i) starts[i] = &block[i * width];
  std::vector<double> residuals;
  for (Index first = all.begin; first < all.end; first += height) {
    team.poll();
    const Interval rows{first, std::min(all.end, first + height)};
    design.read(rows, {0, width}, block.data());
    targets.load(rows);
    for (Index t = 0; t < trials.weights.columns; ++t) {
      double* own = sums + (t * (width + extra_sums));
      residuals.resize(rows.size());
      simd.dot_rows(starts.data(), rows.size(), trials.weights.column(t).data(), width,
                    residuals.data());
      for (Index i = 0; i < rows.size(); ++i) residuals[i] = targets(i, t) - residuals[i];
      simd.add_rows(starts.data(), residuals.data(), rows.size(), width, own);
      own[width] += dot(residuals, residuals);
    }
  }
}

/// `levels` holds each trial's product with what the rows still have of their means.
/// `visit(i, root, t, target, sums)` adds a row's share of one trial's descent, and returns its
/// residual.
template <class Visit>
void add_sparse(const Design& design, const Trials& trials, std::span<const double> levels,
                Interval all, double* sums, const Team& team, const Visit& visit) {
  constexpr Index height = 256;
  const Index width = design.columns();
  TargetBlock targets(trials, height);
  for (Index i = all.begin; i < all.end; ++i) {
    const Index place = (i - all.begin) % height;
    if (place == 0) {
      team.poll();
      targets.load({i, std::min(all.end, i + height)});
    }
    const double root = design.weighted_rows().root(i);
    for (Index t = 0; t < trials.weights.columns; ++t) {
      double* own = sums + (t * (width + extra_sums));
      const double residual = visit(i, root, t, targets(place, t) + (root * levels[t]), own);
      own[width] += residual * residual;
      own[width + 1] += residual * root;
    }
  }
}

void add_mapped(const Design& design, const Trials& trials, std::span<const double> levels,
                Interval all, double* sums, const Team& team) {
  Design::SparseReader reader(design);
  std::span<const Element> row;
  add_sparse(design, trials, levels, all, sums, team,
             [&](Index i, double, Index t, double residual, double* own) {
               if (t == 0) row = reader.row(i);
               const auto weights = trials.weights.column(t);
               for (const auto& [column, value] : row) residual -= value * weights[column];
               for (const auto& [column, value] : row) own[column] += residual * value;
               return residual;
             });
}

void add_stored(const Design& design, const Trials& trials, std::span<const double> levels,
                Interval all, double* sums, const Team& team) {
  with_typed(*design.stored_rows(), [&](const auto& rows) {
    add_sparse(design, trials, levels, all, sums, team,
               [&](Index i, double root, Index t, double target, double* own) {
                 const Index row = design.weighted_rows().place(i);
                 const double residual =
                     target - (root * rows.dot(row, trials.weights.column(t).data(), nullptr));
                 rows.add(row, root * residual, own, nullptr);
                 return residual;
               });
  });
}

}  // namespace

Reading::Reading(const Design& design) : factors(design.columns(), 1.0), offsets(design.drifts) {
  if (design.stored_rows() == nullptr) return;
  factors = design.scales;
  for (Index j = 0; j < design.columns(); ++j)
    offsets[j] = (offsets[j] + design.shifts[j]) / factors[j];
}

Table sweep_as_read(const Design& design, const Trials& trials, std::span<const double> levels,
                    const Team& team) {
  const Index count = trials.weights.columns;
  const bool stored = design.stored_rows() != nullptr;
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    if (stored) {
      add_stored(design, trials, levels, {begin, end}, sums, inner);
    } else if (design.sparse()) {
      add_mapped(design, trials, levels, {begin, end}, sums, inner);
    } else {
      add_dense(design, trials, {begin, end}, sums, inner);
    }
  };
  const double cycles = design.entries() * ((design.sparse() && !stored ? 8 : 2) +
                                            ((design.sparse() ? 2 : 1) * count));
  const Index height = design.columns() + extra_sums;
  return {height, count, sum_over_segments(design.rows(), height * count, cycles, team, add)};
}

Sweep sweep(const Design& design, const Trials& trials, const Team& team) {
  const Index width = design.columns();
  const Index count = trials.weights.columns;
  const auto [factors, offsets] = Reading(design);
  Trials as_read = trials;
  Point levels(count);
  for (Index t = 0; t < count; ++t) {
    for (Index j = 0; j < width; ++j) as_read.weights(j, t) *= factors[j];
    levels[t] = dot(offsets, as_read.weights.column(t));
  }
  const Table sums = sweep_as_read(design, as_read, levels, team);
  Sweep found{Table(width, count), std::vector<double>(count)};
  for (Index t = 0; t < count; ++t) {
    found.squares[t] = sums(width, t);
    const double level = sums(width + 1, t);
    for (Index j = 0; j < width; ++j)
      found.descents(j, t) = factors[j] * (sums(j, t) - (offsets[j] * level));
  }
  return found;
}

}  // namespace pyoptim::least_squares
