#include "capi/estimators.hpp"

#include <algorithm>

#include "capi/options.hpp"

namespace pyoptim::capi {
namespace {

template <SvmType Type>
Trained kernel_svm(const Dataset& data, Settings& given) {
  using enum SvmType;
  SvmSettings settings{Type};
  given.read("kernel", settings.kernel,
             {{"linear", KernelType::linear},
              {"poly", KernelType::polynomial},
              {"rbf", KernelType::rbf},
              {"sigmoid", KernelType::sigmoid},
              {"laplacian", KernelType::laplacian},
              {"precomputed", KernelType::precomputed}});
  given.read("gamma", settings.gamma);
  given.read("degree", settings.degree);
  given.read("coef0", settings.coef0);
  if (Type != nu_svc && Type != one_class) given.read("C", settings.C);
  if (Type != c_svc && Type != epsilon_svr) given.read("nu", settings.nu);
  if (Type == epsilon_svr) given.read("epsilon", settings.epsilon);
  if (Type == c_svc || Type == nu_svc) {
    given.read("probability", settings.probability);
    given.read("seed", settings.solver.seed);
  }
  given.read("tol", settings.solver.tolerance);
  given.read("max_iter", settings.solver.max_iterations);
  given.read("shrinking", settings.solver.shrinking);
  Index megabytes = 0;
  given.read("cache_size", megabytes);
  if (megabytes > 0) settings.solver.cache_bytes = std::min(megabytes, Index{1} << 30U) << 20U;
  return train_svm(data, settings, given.finish());
}

Trained least_squares(const Dataset& data, Settings& given) {
  LeastSquaresOptions options;
  given.read("fit_intercept", options.fit_intercept);
  given.read("positive", options.positive);
  given.read("tol", options.tol);
  return train_least_squares(data, options, given.finish());
}

template <bool Elastic>
Trained lasso(const Dataset& data, Settings& given) {
  LassoOptions options{.l1_ratio = Elastic ? 0.5 : 1};
  given.read("alpha", options.alpha);
  if (Elastic) given.read("l1_ratio", options.l1_ratio);
  given.read("fit_intercept", options.fit_intercept);
  given.read("positive", options.positive);
  given.read("tol", options.tolerance);
  given.read("max_iter", options.max_iterations);
  return train_lasso(data, options, given.finish());
}

Trained linear(const Dataset& data, Settings& given, LinearOptions options) {
  given.read("C", options.C);
  given.read("fit_intercept", options.fit_intercept);
  given.read("tol", options.tolerance);
  given.read("max_iter", options.max_iterations);
  return train_linear(data, options, given.finish());
}

Trained logistic_regression(const Dataset& data, Settings& given) {
  LinearOptions options;
  given.read("l1_ratio", options.l1_ratio);
  return linear(data, given, options);
}

Trained linear_svc(const Dataset& data, Settings& given) {
  LinearOptions options{{LossType::squared_hinge}};
  given.read("loss", options.loss.type,
             {{"hinge", LossType::hinge}, {"squared_hinge", LossType::squared_hinge}});
  given.read("penalty", options.l1_ratio, {{"l1", 1.0}, {"l2", 0.0}});
  given.read("seed", options.seed);
  return linear(data, given, options);
}

Trained linear_svr(const Dataset& data, Settings& given) {
  LinearOptions options{{LossType::epsilon_insensitive, 0}};
  given.read("loss", options.loss.type,
             {{"epsilon_insensitive", LossType::epsilon_insensitive},
              {"squared_epsilon_insensitive", LossType::squared_epsilon_insensitive}});
  given.read("epsilon", options.loss.width);
  given.read("seed", options.seed);
  return linear(data, given, options);
}

Trained sgd(const Dataset& data, Settings& given, Loss loss) {
  SgdOptions options;
  options.loss = loss;
  double alpha = 1e-4;
  double l1_ratio = 0;
  given.read("alpha", alpha);
  given.read("l1_ratio", l1_ratio);
  require(0 <= l1_ratio && l1_ratio <= 1, "l1_ratio must be from 0 to 1; got ", l1_ratio, ".");
  options.penalty = {alpha * l1_ratio, alpha * (1 - l1_ratio) / 2};
  given.read("fit_intercept", options.fit_intercept);
  given.read("tol", options.stopping.tolerance);
  require(options.stopping.tolerance >= 0.0, "tol must not be negative.");
  given.read("max_iter", options.stopping.max_epochs);
  given.read("n_iter_no_change", options.stopping.patience);
  given.read("shuffle", options.steps.shuffle);
  given.read("seed", options.steps.seed);
  return train_sgd(data, options, given.finish());
}

Trained sgd_regressor(const Dataset& data, Settings& given) {
  Loss loss{LossType::half_squared, 0.1};
  given.read("loss", loss.type,
             {{"squared_error", LossType::half_squared},
              {"huber", LossType::huber},
              {"epsilon_insensitive", LossType::epsilon_insensitive},
              {"squared_epsilon_insensitive", LossType::squared_epsilon_insensitive}});
  given.read("epsilon", loss.width);
  return sgd(data, given, loss);
}

Trained sgd_classifier(const Dataset& data, Settings& given) {
  Loss loss{LossType::hinge};
  given.read("loss", loss.type,
             {{"hinge", LossType::hinge},
              {"log_loss", LossType::logistic},
              {"modified_huber", LossType::modified_huber},
              {"squared_hinge", LossType::squared_hinge},
              {"perceptron", LossType::perceptron}});
  return sgd(data, given, loss);
}

}  // namespace

Trained train(std::string_view estimator, const Dataset& data, const pyoptim_options* options) {
  using Trainer = Trained (*)(const Dataset&, Settings&);
  const auto trainer = choose<Trainer>("The estimator", estimator,
                                       {{"SVC", kernel_svm<SvmType::c_svc>},
                                        {"NuSVC", kernel_svm<SvmType::nu_svc>},
                                        {"SVR", kernel_svm<SvmType::epsilon_svr>},
                                        {"NuSVR", kernel_svm<SvmType::nu_svr>},
                                        {"OneClassSVM", kernel_svm<SvmType::one_class>},
                                        {"LinearSVC", linear_svc},
                                        {"LinearSVR", linear_svr},
                                        {"LogisticRegression", logistic_regression},
                                        {"Lasso", lasso<false>},
                                        {"ElasticNet", lasso<true>},
                                        {"LinearRegression", least_squares},
                                        {"SGDRegressor", sgd_regressor},
                                        {"SGDClassifier", sgd_classifier}});
  Settings given(options, estimator);
  return trainer(data, given);
}

}  // namespace pyoptim::capi
