// The entry points of the CUDA back end, in a build without it.
#include <stdexcept>

#include "objective/device_examples.hpp"
#include "pyoptim/device.hpp"
#include "solvers/first_order/iterates.hpp"

namespace pyoptim {

std::string cuda_obstacle() {
  return "This build of pyoptim has no CUDA back end. Build it with the CMake option "
         "PYOPTIM_CUDA: pip install . -Ccmake.define.PYOPTIM_CUDA=ON";
}

std::unique_ptr<DeviceExamples> cuda_examples(const Examples&, const Team&) {
  throw std::runtime_error(cuda_obstacle());
}

std::unique_ptr<Iterate> cuda_iterate(DeviceExamples&, const Stepper&, bool, bool) {
  throw std::runtime_error(cuda_obstacle());
}

}  // namespace pyoptim
