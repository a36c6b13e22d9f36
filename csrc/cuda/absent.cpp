// The entry points of the CUDA back end, in a build without it.
#include <stdexcept>

#include "pyoptim/device.hpp"

namespace pyoptim {

std::string cuda_obstacle() {
  return "This build of pyoptim has no CUDA back end. Build it with the CMake option "
         "PYOPTIM_CUDA: pip install . -Ccmake.define.PYOPTIM_CUDA=ON";
}

}  // namespace pyoptim
