#include "pyoptim/sgd.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include "base/buffer.hpp"
#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

/// The state travels as a dict of arrays and numbers, which pickles. An absent key is a fresh
/// start.
template <class T>
std::vector<T> vector_at(const py::dict& source, const char* key) {
  std::vector<T> copy;
  if (!source.contains(key)) return copy;
  const auto values = source[key].cast<Array<T>>();
  if constexpr (std::is_same_v<T, double>) reserve_huge(copy, values.size());
  copy.assign(values.data(), values.data() + values.size());
  return copy;
}

Moments moments_at(const py::dict& source, const char* key) {
  if (!source.contains(key)) return {};
  const auto moments = source[key].cast<py::dict>();
  return {
      moments["count"].cast<double>(),
      vector_at<double>(moments, "means"),
      vector_at<double>(moments, "variances"),
  };
}

/// They may come as a matrix of weights, with `intercepts` to follow its rows.
std::vector<double> iterates_of(const py::dict& source) {
  if (!source.contains("intercepts")) return vector_at<double>(source, "iterates");
  const auto weights = source["iterates"].cast<Array<double>>();
  const auto intercepts = source["intercepts"].cast<Array<double>>();
  std::vector<double> iterates;
  reserve_huge(iterates, weights.size() + intercepts.size());
  for (Index problem = 0; problem < weights.shape(0); ++problem) {
    iterates.insert(iterates.end(), weights.data(problem),
                    weights.data(problem) + weights.shape(1));
    if (intercepts.size() > 0) iterates.push_back(intercepts.at(problem));
  }
  return iterates;
}

SgdState state_of(const py::dict& source) {
  const auto count_at = [&](const char* key) {
    return source.contains(key) ? source[key].cast<Index>() : 0;
  };
  return {
      iterates_of(source),
      vector_at<double>(source, "means"),
      vector_at<Index>(source, "averaged"),
      count_at("steps"),
      count_at("rows_seen"),
      moments_at(source, "columns"),
      moments_at(source, "targets"),
      moments_at(source, "weights"),
      vector_at<Index>(source, "listed"),
  };
}

py::dict stored(Moments moments) {
  return py::dict("count"_a = moments.count, "means"_a = array_of(std::move(moments.means)),
                  "variances"_a = array_of(std::move(moments.variances)));
}

py::dict stored(SgdState state) {
  return py::dict("iterates"_a = array_of(std::move(state.iterates)),
                  "means"_a = array_of(std::move(state.means)),
                  "averaged"_a = array_of(std::move(state.averaged)), "steps"_a = state.steps,
                  "rows_seen"_a = state.rows_seen, "columns"_a = stored(std::move(state.columns)),
                  "targets"_a = stored(std::move(state.targets)),
                  "weights"_a = stored(std::move(state.weights)),
                  "listed"_a = array_of(std::move(state.listed)));
}

py::dict fit(const py::object& source, const Array<double>& targets, const Array<double>& weights,
             const Array<double>& class_weights, const Array<Index>& held_out,
             const SgdOptions& options, const py::dict& earlier, const py::object& controls) {
  const Matrix matrix = matrix_of(source);
  const SgdData data{
      matrix.view, span_of(targets), span_of(weights), span_of(class_weights), span_of(held_out),
  };
  SgdState state = state_of(earlier);
  const Control control = control_of(controls);
  SgdFit found = unlocked([&] { return fit_sgd(data, options, std::move(state), control); });
  const char* model = &found.model() == &found.state.iterates ? "iterates" : "means";
  const py::dict later = stored(std::move(found.state));
  return py::dict("model"_a = later[model], "state"_a = later, "epochs"_a = found.epochs,
                  "summary"_a = dict_of(found.summary));
}

}  // namespace

void bind_sgd(py::module_& module) {
  py::native_enum<Schedule>(module, "Schedule", "enum.Enum")
      .value("auto", Schedule::automatic)
      .value("constant", Schedule::constant)
      .value("optimal", Schedule::optimal)
      .value("invscaling", Schedule::inverse_scaling)
      .value("adaptive", Schedule::adaptive)
      .value("pa1", Schedule::aggressive)
      .value("pa2", Schedule::aggressive_2)
      .finalize();
  py::class_<SgdSteps>(module, "SgdSteps")
      .def(py::init<Schedule, double, double, double, Index, Index, bool, std::uint64_t>());
  py::class_<SgdStopping>(module, "SgdStopping")
      .def(py::init<Index, std::optional<double>, Index, bool, double>());
  py::class_<SgdOptions>(module, "SgdOptions")
      .def(py::init<Loss, Penalty, bool, SgdSteps, SgdStopping>());
  module.def("fit_sgd", fit);
}

}  // namespace pyoptim::bindings
