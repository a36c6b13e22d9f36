// The model handle.
#include "capi/estimators.hpp"
#include "capi/options.hpp"

struct pyoptim_model {
  static constexpr std::uint64_t own_mark = 0x47b9'e60a'13cd'f285;

  std::uint64_t mark;
  pyoptim::Model model;
};

using namespace pyoptim;
using namespace pyoptim::capi;

namespace {

pyoptim_model* handle_of(Model model) {
  return new pyoptim_model{pyoptim_model::own_mark, std::move(model)};
}

}  // namespace

pyoptim_code pyoptim_fit(const char* estimator, const pyoptim_matrix* X, const double* y,
                         const double* weights, const pyoptim_options* options,
                         pyoptim_model** model, pyoptim_summary* summary, pyoptim_error* error) {
  return guarded(error, [&] {
    *present(model, "model") = nullptr;
    present(summary, "summary");
    const MatrixView view = view_of(X);
    const Dataset data{view, optional_array(y, X->rows, "y"),
                       optional_array(weights, X->rows, "weights")};
    Trained trained = train(present(estimator, "estimator"), data, options);
    report(trained.summary, *summary);
    *model = handle_of(std::move(trained.model));
  });
}

pyoptim_code pyoptim_model_free(pyoptim_model* model) { return release(model); }

pyoptim_code pyoptim_describe(const pyoptim_model* model, pyoptim_description* description,
                              pyoptim_error* error) {
  return guarded(error, [&] {
    const Model& own = opened(model, "model").model;
    const LinearModel* linear = own.linear();
    *present(description, "description") = {
        own.features(),
        std::ssize(own.labels()),
        own.outputs(),
        linear != nullptr ? 0 : std::ssize(own.svm()->support),
        own.labels().data(),
        linear != nullptr ? linear->weights.data() : nullptr,
        linear != nullptr ? linear->intercepts.data() : nullptr,
    };
  });
}

pyoptim_code pyoptim_predict(const pyoptim_model* model, int32_t what, const pyoptim_matrix* X,
                             double* out, int64_t count, const pyoptim_options* options,
                             pyoptim_error* error) {
  return guarded(error, [&] {
    const Model& own = opened(model, "model").model;
    const MatrixView queries = view_of(X);
    require(count >= 0, "count cannot be ", count, ".");
    const std::span<double> values(count > 0 ? present(out, "out") : nullptr, count);
    const Control& control = options_or_defaults(options).control;
    switch (what) {
      case PYOPTIM_PREDICTIONS:
        own.predict(queries, values, control);
        break;
      case PYOPTIM_DECISION_VALUES:
        own.decision_values(queries, values, control);
        break;
      case PYOPTIM_PROBABILITIES:
        own.probabilities(queries, values, control);
        break;
      default:
        refuse("what cannot be ", what, ".");
    }
  });
}

pyoptim_code pyoptim_save(const pyoptim_model* model, const char* path, pyoptim_error* error) {
  return guarded(error, [&] { opened(model, "model").model.save(present(path, "path")); });
}

pyoptim_code pyoptim_load(const char* path, int64_t features, pyoptim_model** model,
                          pyoptim_error* error) {
  return guarded(error, [&] {
    *present(model, "model") = nullptr;
    *model = handle_of(load_model(present(path, "path"), features));
  });
}
