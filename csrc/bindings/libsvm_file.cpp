#include "pyoptim/libsvm_file.hpp"

#include <pybind11/stl/filesystem.h>

#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

/// Runs without the interpreter lock, and reports the file system's errors as OSError.
template <class Action>
void on_file(const py::object& name, const Action& action) {
  const auto path = name.cast<std::filesystem::path>();
  try {
    unlocked([&] { action(path); });
  } catch (const std::filesystem::filesystem_error& error) {
    errno = error.code().value();
    PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.ptr());
    throw py::error_already_set();
  }
}

void save(const py::object& name, const Kernel& kernel, const SvmCoefficients& coefficients,
          const Array<std::int32_t>& labels, const Array<double>& noise_estimates,
          const py::object& source) {
  const Matrix support_vectors = matrix_of(source);
  const LibsvmModel model{kernel, coefficients, vector_of(labels), vector_of(noise_estimates)};
  on_file(name, [&](const auto& path) { save_libsvm_model(path, model, support_vectors.view); });
}

py::tuple load(const py::object& name) {
  LoadedLibsvmModel model;
  on_file(name, [&](const auto& path) { model = load_libsvm_model(path); });
  return py::make_tuple(
      model.kernel, model.coefficients, array_of(model.labels), array_of(model.noise_estimates),
      py::make_tuple(array_of(model.values), array_of(model.indices), array_of(model.offsets)),
      model.features);
}

}  // namespace

void bind_libsvm_file(py::module_& module) {
  module.def("save_libsvm_model", save);
  module.def("load_libsvm_model", load);
}

}  // namespace pyoptim::bindings
