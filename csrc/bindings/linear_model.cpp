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
    const Matrix queries = matrix_of(source);
    const Control control = control_of(controls);
    Array<T> out({row_count(queries.view), width(intercepts.size())});
    const std::span<T> values(out.mutable_data(), out.size());
    {
      const py::gil_scoped_release unlocked;
      predict(queries.view, span_of(weights), span_of(intercepts), values, control);
    }
    return out;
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
