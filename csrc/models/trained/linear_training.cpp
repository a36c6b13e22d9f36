// From a Dataset to each linear family's fit, and from that to a Model.
#include "models/trained/body.hpp"
#include "models/trained/dataset.hpp"
#include "objective/losses.hpp"

namespace pyoptim {
namespace {

/// y as the fits take it: class numbers if the loss classifies.
class Targets {
 public:
  Targets(const Dataset& data, const Loss& loss) : given_(data.y) {
    trained::check_dataset(data);
    if (!traits_of(loss).classifies) return;
    labels = trained::labels_of(data.y);
    numbers_ = trained::class_numbers<double>(data.y, labels);
  }

  [[nodiscard]] std::span<const double> values() const {
    return numbers_.empty() ? given_ : numbers_;
  }

  std::vector<double> labels;

 private:
  std::span<const double> given_;
  std::vector<double> numbers_;
};

}  // namespace

Trained train_least_squares(const Dataset& data, const LeastSquaresOptions& options,
                            const Control& control) {
  trained::check_dataset(data);
  LeastSquaresFit fit = fit_least_squares(data.X, {data.y.data(), std::ssize(data.y), 1},
                                          data.weights, options, control);
  return {
      trained::linear_model({std::move(fit.coefficients), std::move(fit.intercepts)}, {}, false),
      std::move(fit.summary)};
}

Trained train_lasso(const Dataset& data, const LassoOptions& options, const Control& control) {
  trained::check_dataset(data);
  LassoFit fit = fit_lasso({data.X, data.y, data.weights}, options, control);
  return {trained::linear_model(std::move(fit.model), {}, false), std::move(fit.report.summary)};
}

Trained train_linear(const Dataset& data, const LinearOptions& options, const Control& control) {
  const Targets targets(data, options.loss);
  LinearFit fit = fit_linear({data.X, targets.values(), std::ssize(targets.labels), data.weights},
                             options, control);
  const bool logistic = options.loss.type == LossType::logistic;
  return {trained::linear_model(std::move(fit.model), targets.labels, logistic),
          std::move(fit.summary)};
}

Trained train_sgd(const Dataset& data, const SgdOptions& options, const Control& control) {
  const Targets targets(data, options.loss);
  const std::vector<double> class_weights(targets.labels.size(), 1.0);
  SgdFit fit =
      fit_sgd({data.X, targets.values(), data.weights, class_weights, {}}, options, {}, control);
  LinearModel model;
  const Index width = column_count(data.X);
  for (auto next = fit.model().begin(); next != fit.model().end();) {
    model.weights.insert(model.weights.end(), next, next + width);
    next += width;
    model.intercepts.push_back(options.fit_intercept ? *next++ : 0);
  }
  // More classes are each set against the rest, and those scores are not a softmax's.
  const bool logistic = options.loss.type == LossType::logistic && targets.labels.size() == 2;
  return {trained::linear_model(std::move(model), targets.labels, logistic),
          std::move(fit.summary)};
}

}  // namespace pyoptim
