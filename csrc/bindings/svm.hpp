// The parts of bind_svm() that have files of their own.
#pragma once

#include "bindings/bindings.hpp"

namespace pyoptim::bindings {

void bind_libsvm_file(py::module_& module);

}  // namespace pyoptim::bindings
