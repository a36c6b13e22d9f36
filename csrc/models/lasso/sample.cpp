#include "models/lasso/sample.hpp"

#include <utility>

#include "base/errors.hpp"
#include "linalg/row_reader.hpp"
#include "models/lasso/checks.hpp"
#include "models/lasso/column_design.hpp"

namespace pyoptim::lasso {
namespace {

constexpr Index widest_summary = 2048;
constexpr Index most_values_in_parts = 32'000'000;

/// Whether all products at once cost less than the passes that working sets would take.
bool suits_summaries(const DataView& matrix, Index targets, Index solves) {
  const Index rows = matrix.rows();
  const Index width = matrix.columns() + targets;
  if (width > widest_summary || width > (2 * rows) + 32) return false;
  Index affordable = 160 + (20 * solves);
  if (is_sparse(matrix.matrix)) {
    const Index stored = stored_count(matrix.matrix);
    return width * width <= solves * stored + 10'000 &&
           std::min(width, targets + (8 * stored / rows)) <= affordable;
  }
  // Data stored by rows would also need a copy.
  const bool by_rows = std::visit(
      [](const auto& view) {
        if constexpr (requires { view.row_stride; }) return view.row_stride != 1;
        return false;
      },
      matrix.matrix);
  if (by_rows) affordable += 160;
  return width <= affordable;
}

std::vector<double> relative_weights(std::span<const double> weights, Index rows) {
  if (weights.empty()) return {};
  require(std::ssize(weights) == rows, "There are ", weights.size(), " weights for ", rows,
          " rows.");
  require(std::ranges::all_of(weights, [](double w) { return w >= 0 && w < infinity; }),
          "The weights must be finite and not negative.");
  const double largest = std::ranges::max(weights);
  require(largest > 0, "At least one weight must be above zero.");
  std::vector<double> relative(weights.begin(), weights.end());
  for (double& weight : relative) weight /= largest;
  return relative;
}

}  // namespace

Sample::Sample(const LassoData& data, const LassoOptions& options, Index solves,
               const LassoPlan* plan, const Team& team)
    : data_(data), options_(&options), rows_(data.matrix.rows()) {
  check_data(data);
  check_options(options, data.matrix.columns());
  weights_ = relative_weights(data.weights, rows_);
  const Index targets = std::ssize(data.targets) / rows_;
  targets_ = columns_of(DenseView<double>{data.targets.data(), rows_, targets, 1, rows_}, team);
  by_summaries_ = suits_summaries(data.matrix, targets, solves);
  if (!by_summaries_ || is_sparse(data.matrix.matrix)) {
    columns_ = columns_of(data.matrix, team);
  } else if (std::ranges::find(weights_, 0) != weights_.end()) {
    require_finite(data.matrix.matrix, team);  // summaries skip those rows
  }
  if (plan == nullptr) return;
  splits_ = plan->splits;
  folds_ = splits_.empty() ? plan->folds : std::ssize(splits_);
  check_plan();
  const Index width = data.matrix.columns() + 1;
  const bool affordable = folds_ * width * width <= most_values_in_parts && folds_ <= rows_ / 4;
  if (!by_summaries_ || !affordable || !tests_partition_the_rows()) return;
  parts_.resize(folds_);
  const auto add_part = [&](Index fold, const Team& inner) {
    parts_[fold] = summary_under(weights_in(fold, true), inner);
  };
  if (width > 32) {
    for (Index fold = 0; fold < folds_; ++fold) add_part(fold, team);
  } else {
    team.for_each(folds_, 4.0 * rows_ * width,
                  [&](Index fold, int) { add_part(fold, team.alone()); });
  }
}

void Sample::check_plan() const {
  require(!splits_.empty() || (folds_ >= 2 && folds_ <= rows_), "Cannot make ", folds_,
          " folds of n_samples=", rows_, ".");
  for (const LassoSplit& split : splits_) {
    for (const Indices side : {split.train, split.test}) {
      require(std::ranges::all_of(side, [&](Index i) { return i >= 0 && i < rows_; }),
              "A split names a row that X does not have.");
    }
  }
}

bool Sample::tests_partition_the_rows() const {
  if (splits_.empty()) return true;
  std::vector<Index> tested(rows_, -1);
  std::vector<Index> trained(rows_, -1);
  for (Index fold = 0; fold < folds_; ++fold) {
    if (std::ssize(splits_[fold].train) + std::ssize(splits_[fold].test) != rows_) return false;
    for (const Index i : splits_[fold].test) {
      if (std::exchange(tested[i], fold) >= 0) return false;
    }
    for (const Index i : splits_[fold].train) {
      if (tested[i] == fold || std::exchange(trained[i], fold) == fold) return false;
    }
  }
  return std::ranges::find(tested, -1) == tested.end();
}

/// The first runs are one row longer, as in scikit-learn's KFold.
Interval Sample::run_of(Index fold) const {
  const auto start = [&](Index k) { return (k * (rows_ / folds_)) + std::min(k, rows_ % folds_); };
  return {start(fold), start(fold + 1)};
}

std::vector<double> Sample::weights_in(Index fold, bool test) const {
  std::vector<double> weights(rows_, splits_.empty() && !test ? 1 : 0);
  if (splits_.empty()) {
    const Interval run = run_of(fold);
    std::fill_n(&weights[run.begin], run.size(), test ? 1 : 0);
  } else {
    for (const Index i : test ? splits_[fold].test : splits_[fold].train) ++weights[i];
  }
  for (Index i = 0; i < std::ssize(weights_); ++i) weights[i] *= weights_[i];
  require(std::ranges::any_of(weights, [](double weight) { return weight > 0; }), "Fold ", fold,
          " of cv has no ", test ? "test" : "training", " rows with weight.");
  return weights;
}

RowSummary Sample::summary_under(std::span<const double> weights, const Team& team) const {
  return columns_ ? summarise(*columns_, *targets_, weights, team)
                  : summarise_dense(data_.matrix, data_.targets, weights, team);
}

void Sample::check_columns(const Design& design, const Team& team) const {
  const auto& frames = design.profile().frames;
  const auto is_finite = [](const ColumnFrame& frame) { return std::isfinite(frame.squares); };
  if (!data_.matrix.transposed && !std::ranges::all_of(frames, is_finite)) {
    require_finite(data_.matrix.matrix, team);
  }
  check_profile(design.profile(), *options_);
}

std::unique_ptr<Design> Sample::whole(const Team& team) const {
  std::unique_ptr<Design> design;
  if (by_summaries_) {
    RowSummary summary = parts_.empty() ? summary_under(weights_, team) : RowSummary();
    for (const RowSummary& part : parts_) summary.merge(part);
    design = design_of(std::move(summary), options_->fit_intercept);
  } else {
    design = std::make_unique<ColumnDesign>(*columns_, *targets_, weights_, options_->fit_intercept,
                                            team);
  }
  check_columns(*design, team);
  return design;
}

Fold Sample::fold(Index number, const Team& team) const {
  const bool intercept = options_->fit_intercept;
  if (!parts_.empty()) {
    RowSummary train;
    for (Index other = 0; other < folds_; ++other) {
      if (other != number) train.merge(parts_[other]);
    }
    return {design_of(std::move(train), intercept),
            [this, number](const SparseModel& model) { return parts_[number].error_of(model); }};
  }
  std::vector<double> train = weights_in(number, false);
  std::vector<double> test = weights_in(number, true);
  if (by_summaries_) {
    return {design_of(summary_under(train, team), intercept),
            [held = summary_under(test, team)](const auto& model) { return held.error_of(model); }};
  }
  auto design =
      std::make_unique<ColumnDesign>(*columns_, *targets_, std::move(train), intercept, team);
  const auto error_of = [residual = design->residual(), test = std::move(test)](const auto&) {
    const Index rows = std::ssize(test);
    return simd::routines<double>().row_norm(residual.data(), nullptr, test.data(), rows) /
           std::reduce(test.begin(), test.end());
  };
  return {std::move(design), error_of};
}

}  // namespace pyoptim::lasso
