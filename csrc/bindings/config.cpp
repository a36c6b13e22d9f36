#include "pyoptim/config.hpp"

#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "simd/dispatch.hpp"

namespace pyoptim::bindings {

void bind_config(py::module_& module) {
  module.def("instruction_sets", instruction_sets);
  module.def("active_instruction_set", active_instruction_set);
  module.def("force_instruction_set", simd::force_instruction_set);
  module.def("available_cores", available_cores);
  module.def("default_cache_bytes", default_cache_bytes);
}

}  // namespace pyoptim::bindings
