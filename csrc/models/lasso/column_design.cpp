#include "models/lasso/column_design.hpp"

#include "linalg/column_products.hpp"
#include "solvers/coordinate/column_solver.hpp"

namespace pyoptim::lasso {

ColumnDesign::FirstPass::FirstPass(const Columns& columns, const Columns& targets,
                                   const RowWeights& weights, bool intercept, const Team& team)
    : profile{weights.total, intercept, {}}, slopes(columns.count()) {
  const ColumnFrame target = profile.seen(targets.frame(0, weights));
  std::vector<double> row_slopes(columns.rows());
  targets.read(0, target.shift, weights.values, -1, {0, columns.rows()}, row_slopes.data());
  profile.frames = frames_of(columns, weights, team, [&](Index j, const ColumnFrame& frame) {
    const ColumnFrame seen = profile.seen(frame);
    slopes[j] =
        columns.dot(j, seen.shift, row_slopes.data()) + (weights.total * target.rest * seen.rest);
  });
}

ColumnDesign::ColumnDesign(const Columns& columns, const Columns& targets,
                           std::vector<double> weights, bool intercept, const Team& team)
    : ColumnDesign({columns, targets, {weights, columns.rows()}, intercept, team}, columns, targets,
                   weights, team) {}

ColumnDesign::ColumnDesign(FirstPass pass, const Columns& columns, const Columns& targets,
                           std::vector<double>& weights, Team team)
    : Design(std::move(pass.profile)),
      columns_(&columns),
      targets_(&targets),
      own_weights_(std::move(weights)),
      weights_(own_weights_, columns.rows()),
      team_(std::move(team)),
      first_slopes_(std::move(pass.slopes)),
      residual_(columns.rows()),
      row_slopes_(columns.rows()) {}

ColumnFrame ColumnDesign::select(Index target) {
  const ColumnFrame frame = targets_->frame(target, weights_);
  target_ = target;
  target_shift_ = profile().seen(frame).shift;
  earlier_residual_.clear();
  return frame;
}

std::vector<ColumnFrame> ColumnDesign::seen_frames(Indices set) const {
  std::vector<ColumnFrame> frames(set.size());
  std::ranges::transform(set, frames.begin(),
                         [&](Index j) { return profile().seen(profile().frames[j]); });
  return frames;
}

double ColumnDesign::stored_in(Indices set) const {
  Index stored = 0;
  for (const Index j : set) stored += columns_->stored(j);
  return static_cast<double>(stored);
}

double ColumnDesign::move_to(Indices set, std::span<const double> x) {
  const auto& simd = simd::routines<double>();
  const Index rows = columns_->rows();
  at_first_point_ = target_ == 0 && set.empty();
  double* r = residual_.data();
  targets_->read(target_, target_shift_, nullptr, -1, {0, rows}, r);
  add_columns(*columns_, set, seen_frames(set), x, r, team_);
  if (profile().intercept) {
    const double mean = simd.column_powers(r, 0, weights_.values, rows).first / weights_.total;
    for (double& value : residual_) value -= mean;
  }
  simd.copy_doubles(r, 0, weights_.values, 1, rows, row_slopes_.data());
  return simd.dot_column(r, 0, row_slopes_.data(), rows);
}

void ColumnDesign::slopes(Indices features, std::span<double> out) {
  const Index count = std::ssize(features);
  if (at_first_point_) {
    for (Index k = 0; k < count; ++k) out[k] = first_slopes_[features[k]];
    return;
  }
  const double each = columns_->sparse() ? 50 : 20 + (0.3 * columns_->rows());
  // The residual adds up to zero, so the rest of a column's mean does not matter.
  // Passes go back and forth, so each begins with what the last one left in the cache.
  backwards_ = !backwards_;
  team_.for_ranges(count, 8, each, [&](Index begin, Index end, int) {
    const Index first = backwards_ ? count - end : begin;
    for (Index k = first; k < first + end - begin; ++k) {
      const Index j = features[k];
      const double shift = profile().intercept ? profile().frames[j].shift : 0;
      out[k] = columns_->dot(j, shift, row_slopes_.data());
    }
  });
}

Table ColumnDesign::products(Indices set, Index first, bool rough) {
  return column_products({columns_, set, seen_frames(set)}, first, weights_, rough, team_);
}

Drift ColumnDesign::drift() {
  Drift drift;
  if (!earlier_residual_.empty()) {
    const auto& simd = simd::routines<double>();
    const Index rows = columns_->rows();
    double* earlier = earlier_residual_.data();
    const double squares = simd.row_norm(earlier, nullptr, weights_.values, rows);
    if (squares > 0) drift.kept = simd.dot_column(earlier, 0, row_slopes_.data(), rows) / squares;
    for (Index i = 0; i < rows; ++i) earlier[i] = residual_[i] - (drift.kept * earlier[i]);
    drift.rest = std::sqrt(simd.row_norm(earlier, nullptr, weights_.values, rows));
  }
  earlier_residual_ = residual_;
  return drift;
}

Costs ColumnDesign::costs(Indices set, Index known) const {
  const double stored = stored_in(set);
  const Index size = std::ssize(set);
  return {column_product_cycles(columns_->rows(), size, known, stored),
          (60.0 * size) + ((columns_->sparse() ? 2.5 : 1) * stored),
          columns_->sparse() ? 2.0 : 60.0};
}

Index ColumnDesign::cheap_growth(Index size) const {
  if (columns_->sparse()) return 400 + (size / 4);
  const Index affordable = 12 * columns_->count() / (size + 100);
  return std::min({affordable, columns_->rows() / 8, Index{200}});
}

coordinate::Effort ColumnDesign::descend(Indices set, std::span<const coordinate::Term> terms,
                                         std::span<double> x, const coordinate::Budget& budget) {
  const std::vector<ColumnFrame> frames = seen_frames(set);
  return coordinate::minimise_by_columns({columns_, set, weights_, frames, profile().intercept},
                                         terms, x, row_slopes_, nullptr, team_, budget);
}

}  // namespace pyoptim::lasso
