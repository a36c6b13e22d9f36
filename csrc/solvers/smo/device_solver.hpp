// SMO on a GPU. The back end in cuda/ defines this.
#pragma once

#include <memory>

#include "pyoptim/kernel.hpp"
#include "solvers/smo/solver.hpp"

namespace pyoptim::smo {

/// Kernel row i is `data[order[i]]`. `balanced` says that coefficients will sum to zero. Several
/// threads may use the solver at once.
std::shared_ptr<Solver> cuda_solver(const MatrixView& data, Indices order, const Kernel& kernel,
                                    bool balanced, const Team& team);

}  // namespace pyoptim::smo
