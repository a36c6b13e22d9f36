// A user's function of a vector: a Python callable, or a compiled one in a scipy.LowLevelCallable.
#pragma once

#include <functional>

#include "bindings/bindings.hpp"

namespace pyoptim::bindings {

// The source must outlive the result, which is used without the interpreter lock. The function
// gets a copy of x, which it is free to change.

std::function<double(std::span<const double> x)> value_function_of(py::handle source);

/// Empty for None. `name` is for messages.
std::function<void(std::span<const double> x, std::span<double> out)> derivative_function_of(
    py::handle source, const char* name);

}  // namespace pyoptim::bindings
