#include "pyoptim/svm.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "bindings/bindings.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim::bindings {
namespace {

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

/// Takes (gamma, row weights, class weights) for each trial, and gives (coefficients, iterations,
/// summary) for each fit.
py::list fit_grid(SvmType type, const py::object& source, const Array<Index>& labels, Index classes,
                  const Array<double>& targets,
                  const std::vector<std::tuple<double, Array<double>, Array<double>>>& given_trials,
                  const std::vector<SvmPenalty>& penalties, const Kernel& kernel,
                  const py::object& kernel_callback, bool probability, const SmoOptions& solver,
                  const SvmCoefficients* start, double start_C, bool rough,
                  const py::object& controls) {
  const Matrix features = matrix_of(source);
  const SvmData data{features.view, span_of(labels), classes, span_of(targets)};
  std::vector<SvmTrial> trials;
  trials.reserve(given_trials.size());
  for (const auto& [gamma, rows, by_class] : given_trials) {
    trials.push_back({gamma, {span_of(rows), span_of(by_class)}});
  }
  const SvmOptions options{type,  kernel,      kernel_callback_of(kernel_callback),
                           {},    probability, solver,
                           start, start_C,     rough};
  const Control control = control_of(controls);
  std::vector<SvmFit> fits =
      unlocked([&] { return fit_svm_grid(data, trials, penalties, options, control); });
  py::list results;
  for (SvmFit& fit : fits) {
    results.append(py::make_tuple(std::move(fit.coefficients), array_of(fit.iterations),
                                  dict_of(fit.summary)));
  }
  return results;
}

SvmCoefficients make_coefficients(SvmType type, const Array<Index>& support,
                                  const Array<Index>& class_sizes, const Array<double>& dual,
                                  const Array<double>& intercepts, const Array<double>& slopes,
                                  const Array<double>& offsets, const Array<Index>& precedence) {
  return {type,
          vector_of(support),
          vector_of(class_sizes),
          vector_of(dual),
          vector_of(intercepts),
          vector_of(slopes),
          vector_of(offsets),
          vector_of(precedence)};
}

py::tuple gamma_for(const py::object& source, const Array<double>& weights,
                    const py::object& controls) {
  const Matrix data = matrix_of(source);
  const Control control = control_of(controls);
  const ScaledGamma found =
      unlocked([&] { return scaled_gamma(data.view, span_of(weights), control); });
  return py::make_tuple(found.gamma, found.swamping_column);
}

struct Predictor {
  Matrix support_vectors;
  SvmPredictor machine;
};

Predictor make_predictor(const Kernel& kernel, const py::object& source,
                         const SvmCoefficients& coefficients, double accuracy) {
  const Matrix support_vectors = matrix_of(source);
  return {support_vectors, {kernel, support_vectors.view, coefficients, accuracy}};
}

template <class T>
auto copying(std::vector<T> SvmCoefficients::* field) {
  return [=](const SvmCoefficients& model) { return array_of(model.*field); };
}

/// Binds a method that writes `width` values for each query, or one if that is null.
template <class T>
auto applying(void (SvmPredictor::*method)(const MatrixView&, std::span<T>, const Control&) const,
              Index (SvmPredictor::*width)() const) {
  return [=](const Predictor& predictor, const py::object& source, const py::object& controls) {
    const SvmPredictor& machine = predictor.machine;
    return predictions<T>(source, width != nullptr ? (machine.*width)() : 1, controls,
                          std::bind_front(method, &machine));
  };
}

/// Those rows in float64. A wide model's support vectors are worth copying on all threads.
Array<double> dense_rows(const py::handle& source, const Array<Index>& rows,
                         const py::handle& controls) {
  const Matrix data = matrix_of(source);
  const Control control = control_of(controls);
  const Indices wanted = span_of(rows);
  const Index width = column_count(data.view);
  require(std::ranges::all_of(wanted,
                              [&](Index row) { return 0 <= row && row < row_count(data.view); }),
          "A row number is out of range.");
  Array<double> out({std::ssize(wanted), width});
  double* first = out.mutable_data();
  unlocked([&] {
    // Long ranges keep threads off each other's fresh pages.
    const Index length = divide_up(Index{1} << 18U, width + 1);
    Team(control).for_ranges(std::ssize(wanted), length, static_cast<double>(4 * width),
                             [&](Index begin, Index end, int) {
                               RowReader reader(data.view);
                               for (Index i = begin; i < end; ++i)
                                 std::copy_n(reader.dense(wanted[i]), width, first + (i * width));
                             });
  });
  return out;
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
  py::native_enum<SvmType>(module, "SvmType", "enum.Enum")
      .value("c_svc", SvmType::c_svc)
      .value("nu_svc", SvmType::nu_svc)
      .value("one_class", SvmType::one_class)
      .value("epsilon_svr", SvmType::epsilon_svr)
      .value("nu_svr", SvmType::nu_svr)
      .finalize();
  py::class_<Kernel>(module, "Kernel")
      .def(py::init<KernelType, double, int, double>())
      .def_readonly("kind", &Kernel::type)
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("degree", &Kernel::degree)
      .def_readonly("coef0", &Kernel::coef0);
  py::class_<SvmPenalty>(module, "SvmPenalty").def(py::init<double, double, double>());
  py::class_<SvmCoefficients>(module, "SvmCoefficients")
      .def(py::init(&make_coefficients))
      .def_readonly("kind", &SvmCoefficients::type)
      .def_property_readonly("support", copying(&SvmCoefficients::support))
      .def_property_readonly("class_sizes", copying(&SvmCoefficients::class_sizes))
      .def_property_readonly("dual", copying(&SvmCoefficients::dual))
      .def_property_readonly("intercepts", copying(&SvmCoefficients::intercepts))
      .def_property_readonly("sigmoid_slopes", copying(&SvmCoefficients::sigmoid_slopes))
      .def_property_readonly("sigmoid_offsets", copying(&SvmCoefficients::sigmoid_offsets))
      .def_property_readonly("precedence", copying(&SvmCoefficients::precedence));
  py::class_<SmoOptions>(module, "SmoOptions")
      .def(py::init<PairRule, double, Index, bool, Index, std::uint64_t>());

  module.def("scaled_gamma", gamma_for);
  module.def("dense_rows", dense_rows);
  module.def("fit_svm_grid", fit_grid);
  py::class_<Predictor>(module, "SvmPredictor")
      .def(py::init(&make_predictor))
      .def("decision_values", applying(&SvmPredictor::decision_values, &SvmPredictor::pairs))
      .def("class_scores", applying(&SvmPredictor::class_scores, &SvmPredictor::classes))
      .def("probabilities", applying(&SvmPredictor::probabilities, &SvmPredictor::classes))
      .def("predict", applying(&SvmPredictor::predict, nullptr))
      .def("linear_weights",
           [](const Predictor& predictor) { return array_of(predictor.machine.linear_weights()); });
}

}  // namespace pyoptim::bindings
