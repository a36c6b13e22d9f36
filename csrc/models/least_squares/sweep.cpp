#include "models/least_squares/sweep.hpp"

#include "base/buffer.hpp"
#include "linalg/echelon.hpp"
#include "linalg/segment_sum.hpp"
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

/// `levels` holds drifts . w for each trial.
void add_sparse(const Design& design, const Trials& trials, std::span<const double> levels,
                Interval all, double* sums, const Team& team) {
  constexpr Index height = 256;
  const Index width = design.columns();
  Design::SparseReader reader(design);
  TargetBlock targets(trials, height);
  for (Index i = all.begin; i < all.end; ++i) {
    const Index place = (i - all.begin) % height;
    if (place == 0) {
      team.poll();
      targets.load({i, std::min(all.end, i + height)});
    }
    const auto row = reader.row(i);
    const double root = design.weighted_rows().root(i);
    for (Index t = 0; t < trials.weights.columns; ++t) {
      double* own = sums + (t * (width + extra_sums));
      const auto weights = trials.weights.column(t);
      double residual = targets(place, t) + (root * levels[t]);
      for (const auto& [column, value] : row) residual -= value * weights[column];
      for (const auto& [column, value] : row) own[column] += residual * value;
      own[width] += residual * residual;
      own[width + 1] += residual * root;
    }
  }
}

}  // namespace

Sweep sweep(const Design& design, const Trials& trials, const Team& team) {
  const Index width = design.columns();
  const Index count = trials.weights.columns;
  std::vector<double> levels(count);
  for (Index t = 0; t < count; ++t) levels[t] = dot(design.drifts, trials.weights.column(t));
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    if (design.sparse()) {
      add_sparse(design, trials, levels, {begin, end}, sums, inner);
    } else {
      add_dense(design, trials, {begin, end}, sums, inner);
    }
  };
  const double cycles = design.entries() * (design.sparse() ? 8 + (4 * count) : 3 + count);
  const Index height = width + extra_sums;
  const Table sums{height, count,
                   sum_over_segments(design.rows(), height * count, cycles, team, add)};
  Sweep found{Table(width, count), std::vector<double>(count)};
  for (Index t = 0; t < count; ++t) {
    found.squares[t] = sums(width, t);
    for (Index j = 0; j < width; ++j)
      found.descents(j, t) = sums(j, t) - (design.drifts[j] * sums(width + 1, t));
  }
  return found;
}

}  // namespace pyoptim::least_squares
