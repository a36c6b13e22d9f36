#include "pyoptim/least_squares.hpp"

#include <pybind11/stl.h>

#include "base/errors.hpp"
#include "bindings/bindings.hpp"
#include "models/least_squares/digest.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

DenseView<double> columns_of(const Array<double>& targets) {
  require(targets.ndim() == 2, "Expected a column for each target.");
  return {targets.data(), targets.shape(0), targets.shape(1)};
}

py::dict dict_of_fit(const LeastSquaresFit& found) {
  return py::dict("coefficients"_a = array_of(found.coefficients),
                  "intercepts"_a = array_of(found.intercepts), "rank"_a = found.rank,
                  "factor"_a = array_of(found.factor), "summary"_a = dict_of(found.summary));
}

py::dict fit(const py::object& source, const Array<double>& targets, const Array<double>& weights,
             bool fit_intercept, bool positive, double tol, const py::object& controls) {
  const DenseView<double> columns = columns_of(targets);
  const Matrix data = matrix_of(source);
  const Control control = control_of(controls);
  const LeastSquaresFit found = unlocked([&] {
    return fit_least_squares(data.view, columns, span_of(weights), {fit_intercept, positive, tol},
                             control);
  });
  return dict_of_fit(found);
}

using least_squares::Digest;

/// Runs `make` without the interpreter lock.
template <class Make>
py::bytes digest_by(const py::object& controls, const Make& make) {
  const Control control = control_of(controls);
  Message message;
  unlocked([&] { make(Team(control)).write(message); });
  return {message.bytes()};
}

py::bytes digest(const py::object& source, const Array<double>& targets,
                 const Array<double>& weights, bool centre, const py::object& controls) {
  const DenseView<double> columns = columns_of(targets);
  const Matrix data = matrix_of(source);
  return digest_by(controls, [&](const Team& team) {
    return least_squares::digest_of(data.view, columns, span_of(weights), centre, team);
  });
}

py::bytes merge_digests(const std::vector<std::string>& parts, const py::object& controls) {
  return digest_by(controls, [&](const Team& team) {
    Digest whole;
    for (const std::string& part : parts) whole.absorb(Digest::read(MessageReader(part)), team);
    return whole;
  });
}

py::dict fit_digest(const std::string& bytes, Index columns, bool positive, double tol,
                    const py::object& controls) {
  const Control control = control_of(controls);
  const LeastSquaresFit found = unlocked([&] {
    return least_squares::fit_digest(Digest::read(MessageReader(bytes)), columns,
                                     {false, positive, tol}, Team(control));
  });
  return dict_of_fit(found);
}

}  // namespace

void bind_least_squares(py::module_& module) {
  module.def("fit_least_squares", fit);
  module.def("digest", digest);
  module.def("merge_digests", merge_digests);
  module.def("fit_digest", fit_digest);
}

}  // namespace pyoptim::bindings
