#include "pyoptim/least_squares.hpp"

#include <pybind11/stl.h>

#include "base/errors.hpp"
#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

py::dict fit(const py::object& source, const Array<double>& targets, const Array<double>& weights,
             bool fit_intercept, bool positive, double tol, const py::object& controls) {
  require(targets.ndim() == 2, "Expected a column for each target.");
  const Matrix data = matrix_of(source);
  const DenseView<double> columns{targets.data(), targets.shape(0), targets.shape(1)};
  const Control control = control_of(controls);
  LeastSquaresFit found;
  {
    const py::gil_scoped_release unlocked;
    found = fit_least_squares(data.view, columns, span_of(weights), {fit_intercept, positive, tol},
                              control);
  }
  return py::dict("coefficients"_a = array_of(found.coefficients),
                  "intercepts"_a = array_of(found.intercepts), "rank"_a = found.rank,
                  "factor"_a = array_of(found.factor), "summary"_a = dict_of(found.summary));
}

}  // namespace

void bind_least_squares(py::module_& module) { module.def("fit_least_squares", fit); }

}  // namespace pyoptim::bindings
