#include "pyoptim/config.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "pyoptim/device.hpp"
#include "simd/dispatch.hpp"

namespace pyoptim::bindings {

void bind_config(py::module_& module) {
  py::native_enum<Device>(module, "Device", "enum.Enum")
      .value("cpu", Device::cpu)
      .value("cuda", Device::cuda)
      .finalize();
  module.def("cuda_obstacle", [] { return unlocked(cuda_obstacle); });
  module.def("instruction_sets", instruction_sets);
  module.def("active_instruction_set", active_instruction_set);
  module.def("force_instruction_set", simd::force_instruction_set);
  module.def("available_cores", available_cores);
  module.def("default_cache_bytes", default_cache_bytes);
}

}  // namespace pyoptim::bindings
