#include "pyoptim/svm.hpp"

#include <pybind11/native_enum.h>

#include <algorithm>

#include "base/errors.hpp"
#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

KernelCallback kernel_callback_of(py::handle function) {
  if (function.is_none()) return {};
  return [function](std::span<const Index> rows, std::span<const Index> columns, double* out) {
    const py::gil_scoped_acquire lock;
    const auto values = function(Array<Index>(std::ssize(rows), rows.data()),
                                 Array<Index>(std::ssize(columns), columns.data()))
                            .cast<Array<double>>();
    require(values.size() == std::ssize(rows) * std::ssize(columns),
            "The kernel returned the wrong number of values.");
    std::copy_n(values.data(), values.size(), out);
  };
}

py::dict fit_classifier(const py::object& source, const Array<Index>& labels, Index classes,
                        const Array<double>& weights, const Kernel& kernel,
                        const py::object& kernel_callback, double C, const SmoOptions& solver,
                        const py::object& controls) {
  const Matrix data = matrix_of(source);
  const SvmOptions options{kernel, kernel_callback_of(kernel_callback), C, solver};
  const Control control = control_of(controls);
  SvmFit fit;
  {
    const py::gil_scoped_release unlocked;
    fit = fit_svc(data.view, span_of(labels), classes, span_of(weights), options, control);
  }
  const SvmCoefficients& model = fit.coefficients;
  return py::dict("support"_a = array_of(model.support),
                  "class_sizes"_a = array_of(model.class_sizes), "dual"_a = array_of(model.dual),
                  "intercepts"_a = array_of(model.intercepts),
                  "iterations"_a = array_of(fit.iterations), "summary"_a = dict_of(fit.summary));
}

py::tuple gamma_for(const py::object& source, const Array<double>& weights) {
  const Matrix data = matrix_of(source);
  ScaledGamma found;
  {
    const py::gil_scoped_release unlocked;
    found = scaled_gamma(data.view, span_of(weights));
  }
  return py::make_tuple(found.gamma, found.swamping_column);
}

struct Predictor {
  Matrix support_vectors;
  SvmPredictor machine;
};

Predictor make_predictor(const Kernel& kernel, const py::object& source,
                         const Array<Index>& support, const Array<Index>& class_sizes,
                         const Array<double>& dual, const Array<double>& intercepts,
                         double accuracy) {
  const Matrix support_vectors = matrix_of(source);
  return {support_vectors,
          {kernel,
           support_vectors.view,
           {vector_of(support), vector_of(class_sizes), vector_of(dual), vector_of(intercepts)},
           accuracy}};
}

/// Binds a method that writes `width` values for each query.
template <class T>
auto applying(void (SvmPredictor::*method)(const MatrixView&, std::span<T>, const Control&) const,
              Index (SvmPredictor::*width)() const) {
  return [=](const Predictor& predictor, const py::object& source, const py::object& controls) {
    const Matrix queries = matrix_of(source);
    const Control control = control_of(controls);
    Array<T> out({row_count(queries.view), width != nullptr ? (predictor.machine.*width)() : 1});
    const std::span<T> values(out.mutable_data(), out.size());
    {
      const py::gil_scoped_release unlocked;
      (predictor.machine.*method)(queries.view, values, control);
    }
    return out;
  };
}

}  // namespace

void bind_svm(py::module_& module) {
  py::native_enum<KernelType>(module, "KernelType", "enum.Enum")
      .value("linear", KernelType::linear)
      .value("poly", KernelType::polynomial)
      .value("rbf", KernelType::rbf)
      .value("sigmoid", KernelType::sigmoid)
      .value("laplacian", KernelType::laplacian)
      .value("precomputed", KernelType::precomputed)
      .finalize();
  py::native_enum<PairRule>(module, "PairRule", "enum.Enum")
      .value("second_order", PairRule::second_order)
      .value("max_violating_pair", PairRule::max_violating_pair)
      .value("kkt_max_step", PairRule::kkt_max_step)
      .value("kkt_random", PairRule::kkt_random)
      .finalize();
  py::class_<Kernel>(module, "Kernel").def(py::init<KernelType, double, int, double>());
  py::class_<SmoOptions>(module, "SmoOptions")
      .def(py::init<PairRule, double, Index, bool, Index, std::uint64_t>());

  module.def("scaled_gamma", gamma_for);
  module.def("fit_svc", fit_classifier);
  py::class_<Predictor>(module, "SvmPredictor")
      .def(py::init(&make_predictor))
      .def("decision_values", applying(&SvmPredictor::decision_values, &SvmPredictor::pairs))
      .def("class_scores", applying(&SvmPredictor::class_scores, &SvmPredictor::classes))
      .def("predict", applying(&SvmPredictor::predict, nullptr))
      .def("linear_weights",
           [](const Predictor& predictor) { return array_of(predictor.machine.linear_weights()); });
}

}  // namespace pyoptim::bindings
