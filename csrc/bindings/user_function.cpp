#include "bindings/user_function.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "base/errors.hpp"
#include "pyoptim/c_api.h"

namespace pyoptim::bindings {
namespace {

void call(py::handle function, std::span<const double> x, std::span<double> out, const char* name) {
  const py::gil_scoped_acquire lock;
  const py::object returned = function(Array<double>(std::ssize(x), x.data()));
  const auto values = Array<double>::ensure(returned);
  require(values && !returned.is_none() && values.size() == std::ssize(out), "The function's ",
          name, " must be ", out.size(),
          out.size() == 1 ? " number." : " numbers, one for each variable.");
  std::copy_n(values.data(), values.size(), out.begin());
}

template <class Pointer>
class Compiled {
 public:
  explicit Compiled(PyObject* capsule)
      : function_(
            reinterpret_cast<Pointer>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)))),
        user_data_(PyCapsule_GetContext(capsule)) {}

  template <class... Out>
  auto operator()(std::span<const double> x, Out... out) {
    require(x.size() <= std::numeric_limits<int>::max(), "x is too long for a compiled function.");
    copy_.assign(x.begin(), x.end());
    return function_(static_cast<int>(x.size()), copy_.data(), out.data()..., user_data_);
  }

 private:
  Pointer function_;
  void* user_data_;
  std::vector<double> copy_;
};

/// The capsule of a LowLevelCallable, which is a tuple that begins with it. Otherwise null.
PyObject* capsule_of(py::handle source, const char* name, std::string_view signature) {
  if (!py::isinstance(source, py::module_::import("scipy").attr("LowLevelCallable")))
    return nullptr;
  const auto given = py::str(source.attr("signature")).cast<std::string>();
  std::string plain = given;
  for (const std::string_view qualifier : {"const ", " const"}) {
    if (const auto at = plain.find(qualifier); at != std::string::npos) {
      plain.erase(at, qualifier.size());
    }
  }
  require(plain == signature, "A compiled ", name, " must have the signature '", signature,
          "', not '", given, "'.");
  return PyTuple_GetItem(source.ptr(), 0);
}

}  // namespace

std::function<double(std::span<const double>)> value_function_of(py::handle source) {
  if (PyObject* capsule = capsule_of(source, "value", "double (int, double *, void *)")) {
    return Compiled<pyoptim_value_function>(capsule);
  }
  return [source](std::span<const double> x) {
    double found = 0;
    call(source, x, {&found, 1}, "value");
    return found;
  };
}

std::function<void(std::span<const double>, std::span<double>)> derivative_function_of(
    py::handle source, const char* name) {
  if (source.is_none()) return {};
  if (PyObject* capsule = capsule_of(source, name, "void (int, double *, double *, void *)")) {
    return Compiled<pyoptim_derivative_function>(capsule);
  }
  return [source, name](std::span<const double> x, std::span<double> out) {
    call(source, x, out, name);
  };
}

}  // namespace pyoptim::bindings
