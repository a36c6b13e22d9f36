// A fit and a prediction through the C++ API, for native.py to time.
#include <pyoptim/train.hpp>
#include <string_view>

using namespace pyoptim;

extern "C" {

Model* cpp_fit(const char* estimator, const double* X, Index rows, Index columns, const double* y) {
  const std::string_view name = estimator;
  const Dataset data{DenseView<double>{X, rows, columns}, std::span(y, rows)};
  if (name == "SVC") return new Model(train_svm(data).model);
  if (name == "SVR") return new Model(train_svm(data, {.type = SvmType::epsilon_svr}).model);
  if (name == "LogisticRegression") return new Model(train_linear(data).model);
  return new Model(train_least_squares(data).model);
}

void cpp_predict(const Model* model, const double* X, Index rows, Index columns, double* out) {
  model->predict(DenseView<double>{X, rows, columns}, std::span(out, rows));
}

void cpp_free(Model* model) { delete model; }
}
