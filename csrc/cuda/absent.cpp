// The entry points of the CUDA back end, in a build without it.
#include <stdexcept>

#include "models/svm/expansion.hpp"
#include "objective/device_examples.hpp"
#include "pyoptim/device.hpp"
#include "solvers/first_order/iterates.hpp"
#include "solvers/smo/device_solver.hpp"

namespace pyoptim {

std::string cuda_obstacle() {  // NOLINT(modernize-use-string-view): the back end composes its text
  return "This build of pyoptim has no CUDA back end. Build it with the CMake option "
         "PYOPTIM_CUDA: pip install . -Ccmake.define.PYOPTIM_CUDA=ON";
}

std::shared_ptr<smo::Solver> smo::cuda_solver(const MatrixView& /*data*/, Indices /*order*/,
                                              const Kernel& /*kernel*/, bool /*balanced*/,
                                              const Team& /*team*/) {
  throw std::runtime_error(cuda_obstacle());
}

std::unique_ptr<svm::Expansion> svm::cuda_expansion(const Kernel& /*kernel*/,
                                                    const MatrixView& /*support_vectors*/,
                                                    const SvmCoefficients& /*model*/,
                                                    const Team& /*team*/) {
  throw std::runtime_error(cuda_obstacle());
}

std::unique_ptr<DeviceExamples> cuda_examples(const Examples& /*examples*/, const Team& /*team*/) {
  throw std::runtime_error(cuda_obstacle());
}

std::unique_ptr<Iterate> cuda_iterate(DeviceExamples& /*examples*/, const Stepper& /*start*/,
                                      bool /*saga*/, bool /*predicts*/) {
  throw std::runtime_error(cuda_obstacle());
}

}  // namespace pyoptim
