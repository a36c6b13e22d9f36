// What every function of the C ABI does at the border: check what comes in, and let no exception
// out.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <span>

#include "base/errors.hpp"
#include "pyoptim/c_api.h"
#include "pyoptim/control.hpp"

namespace pyoptim::capi {

/// Thrown when the caller's cancel function asks for it.
struct Cancelled : std::exception {};

/// Turns the exception that is being handled into a code and a message.
pyoptim_code explain(pyoptim_error* error) noexcept;

template <class Action>
pyoptim_code guarded(pyoptim_error* error, const Action& action) noexcept {
  try {
    action();
  } catch (...) {
    return explain(error);
  }
  if (error != nullptr) error->message[0] = '\0';
  return PYOPTIM_OK;
}

template <class T>
T* present(T* pointer, const char* name) {
  require(pointer != nullptr, name, " is NULL.");
  require(reinterpret_cast<std::uintptr_t>(pointer) % alignof(T) == 0, name, " is not aligned.");
  return pointer;
}

/// Empty for NULL.
template <class T>
std::span<T> optional_array(T* pointer, Index count, const char* name) {
  return pointer == nullptr ? std::span<T>() : std::span<T>(present(pointer, name), count);
}

/// Each kind of handle begins with a mark of its own, so that one passed for another is noticed.
template <class Handle>
Handle& opened(Handle* handle, const char* name) {
  std::uint64_t mark = 0;
  std::memcpy(&mark, static_cast<const void*>(present(handle, name)), sizeof(mark));
  require(mark == Handle::own_mark, name, " is not a handle of the right kind.");
  return *handle;
}

template <class Handle>
pyoptim_code release(Handle* handle) noexcept {
  return guarded(nullptr, [&] {
    if (handle != nullptr) delete &opened(handle, "it");
  });
}

MatrixView view_of(const pyoptim_matrix* matrix);

void report(const Summary& summary, pyoptim_summary& out);

}  // namespace pyoptim::capi
