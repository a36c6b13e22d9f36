#include "models/lasso/remote_sample.hpp"

#include "models/lasso/checks.hpp"

namespace pyoptim::lasso {
namespace {

RowSummary ask(const Passes& passes, const Message& question, Index weighting) {
  return std::move(read_answers(passes.ask(question, {&weighting, 1})).at(0));
}

template <class T>
std::vector<T> listed(std::span<const T> values) {
  return {values.begin(), values.end()};
}

/// For data too wide to summarise: a pass for each residual, and for each growth of a working set.
class PassingDesign final : public Design {
 public:
  PassingDesign(const Passes& passes, Index weighting, RowSummary frames, bool intercept)
      : Design(frames.profile(intercept)),
        passes_(&passes),
        weighting_(weighting),
        frames_(std::move(frames)) {
    for (const ColumnFrame& frame : profile().frames)
      centre_.push_back(profile().seen(frame).mean());
  }

  ColumnFrame select(Index target) override {
    target_ = target;
    return target_frame();
  }

  double move_to(Indices set, std::span<const double> x) override {
    Message question;
    question.put(Question::residual).put(listed(set)).put(centre_).put(listed(x));
    question.put(target_).put(profile().seen(target_frame()).mean()).put(true);
    sums_ = ask(*passes_, question, weighting_).means;
    return sums_[0];
  }

  void slopes(Indices features, std::span<double> out) override {
    std::ranges::transform(features, out.begin(), [&](Index j) { return sums_[1 + j]; });
  }

  Table products(Indices set, Index first, bool /*rough*/) override {
    Message question;
    question.put(Question::products).put(listed(set)).put(centre_).put(first);
    return {std::ssize(set), std::ssize(set) - first, ask(*passes_, question, weighting_).means};
  }

  [[nodiscard]] Index cheap_growth(Index size) const override { return 200 + size; }

 private:
  [[nodiscard]] ColumnFrame target_frame() const {
    return frames_.frame(frames_.features + target_);
  }

  const Passes* passes_;
  Index weighting_;
  RowSummary frames_;
  std::vector<double> centre_;
  Index target_ = 0;
  std::vector<double> sums_;  // r'r, and then X'r
};

std::vector<RowSummary> summarise_all(const Passes& passes) {
  const Message question = Message().put(Question::summary);
  const Index count = 1 + (2 * passes.folds);
  if (!passes.partition) return read_answers(passes.ask(question, index_range(0, count)));
  std::vector<Index> tests(passes.folds);
  for (Index fold = 0; fold < passes.folds; ++fold) tests[fold] = 2 + (2 * fold);
  const std::vector<RowSummary> parts = read_answers(passes.ask(question, tests));
  std::vector<RowSummary> all(count);
  for (Index fold = 0; fold < passes.folds; ++fold) {
    all[0].merge(parts[fold]);
    all[tests[fold]] = parts[fold];
    for (Index other = 0; other < passes.folds; ++other) {
      if (other != fold) all[tests[other] - 1].merge(parts[fold]);
    }
  }
  return all;
}

}  // namespace

RemoteSample::RemoteSample(Passes passes, const LassoData& outline, const LassoOptions& options)
    : passes_(std::move(passes)), options_(&options), features_(outline.matrix.columns()) {
  check_data(outline);
  check_options(options, features_);
  const Index targets = std::ssize(outline.targets) / outline.matrix.rows();
  if (features_ + targets <= widest_remote_summary) summaries_ = summarise_all(passes_);
}

std::unique_ptr<Design> RemoteSample::design(Index weighting) const {
  const bool intercept = options_->fit_intercept;
  if (is_summarised()) return design_of(summaries_[weighting], intercept);
  return std::make_unique<PassingDesign>(
      passes_, weighting, ask(passes_, Message().put(Question::frames), weighting), intercept);
}

std::unique_ptr<Design> RemoteSample::whole(const Team& /*team*/) const {
  auto all = design(0);
  check_profile(all->profile(), *options_);
  return all;
}

Fold RemoteSample::fold(Index number, const Team& /*team*/) const {
  const Index test = 2 + (2 * number);
  const auto error_of = [this, test](const SparseModel& model) {
    if (is_summarised()) return summaries_[test].error_of(model);
    Message question;
    question.put(Question::residual).put(model.columns).put(std::vector<double>(features_));
    question.put(model.weights).put(Index{0}).put(model.intercept).put(false);
    const RowSummary sums = ask(passes_, question, test);
    return sums.means[0] / sums.weight;
  };
  return {design(test - 1), error_of};
}

}  // namespace pyoptim::lasso
