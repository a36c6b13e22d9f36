#include "pyoptim/linear_model.hpp"

#include "bindings/bindings.hpp"
#include "models/linear/prediction.hpp"

namespace pyoptim::bindings {
namespace {

/// `width` gives the columns of the result from the model's outputs.
template <class T, class Predict>
auto predicting(Predict predict, Index (*width)(Index)) {
  return [predict, width](const py::object& source, const Array<double>& weights,
                          const Array<double>& intercepts, const py::object& controls) {
    return predictions<T>(source, width(intercepts.size()), controls,
                          [&](const MatrixView& queries, std::span<T> out, const Control& control) {
                            predict(queries, span_of(weights), span_of(intercepts), out, control);
                          });
  };
}

}  // namespace

void bind_linear_model(py::module_& module) {
  module.def("linear_scores",
             predicting<double>(linear_scores, [](Index outputs) { return outputs; }));
  module.def("linear_probabilities", predicting<double>(linear_probabilities, linear::classes_for));
  module.def("linear_classes", predicting<Index>(linear_classes, [](Index) { return Index{1}; }));
}

}  // namespace pyoptim::bindings
