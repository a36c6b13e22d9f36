// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::vector<T> vector_of(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
Array<T> array_of(const std::vector<T>& values) {
  return Array<T>(std::ssize(values), values.data());
}

/// Hands the memory over, with no copy.
template <class T>
Array<T> array_of(std::vector<T>&& values) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(held.get(),
                          [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  const std::vector<T>* given = held.release();
  return Array<T>(std::ssize(*given), given->data(), owner);
}

/// Returns `work()`, which runs without the interpreter lock and so must not touch Python objects.
template <class Work>
auto unlocked(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

/// A view with the arrays that it points into.
struct Matrix {
  MatrixView view;
  py::object owner;
};

/// Takes an aligned float32 or float64 array, or a tuple (data, indices, indptr, columns).
Matrix matrix_of(const py::handle& source);

/// The same, where `transposed` says that the tuple holds compressed columns.
inline DataView data_view_of(const Matrix& matrix, bool transposed) {
  DataView view(matrix.view);
  view.transposed = transposed;
  return view;
}

/// Takes an object with the attributes of pyoptim._controls.Controls, and adds Ctrl-C. The object
/// must outlive the result, which can then be used without the interpreter lock.
Control control_of(const py::handle& source);

py::dict dict_of(const Summary& summary);

/// The array of `width` values for each query that `predict(queries, out, control)` fills, without
/// the interpreter lock.
template <class T, class Predict>
Array<T> predictions(const py::handle& source, Index width, const py::handle& controls,
                     const Predict& predict) {
  const Matrix queries = matrix_of(source);
  const Control control = control_of(controls);
  Array<T> out({row_count(queries.view), width});
  const std::span<T> values(out.mutable_data(), out.size());
  unlocked([&] { predict(queries.view, values, control); });
  return out;
}

void bind_cluster(py::module_& module);
void bind_config(py::module_& module);
void bind_descent(py::module_& module);
void bind_sgd(py::module_& module);
void bind_lasso(py::module_& module);
void bind_least_squares(py::module_& module);
void bind_linear(py::module_& module);
void bind_linear_model(py::module_& module);
void bind_libsvm_file(py::module_& module);
void bind_svm(py::module_& module);
void bind_svm_cluster(py::module_& module);

}  // namespace pyoptim::bindings
