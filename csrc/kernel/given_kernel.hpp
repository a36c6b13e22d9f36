// Kernel matrices that the caller supplies. Row i of each is the caller's row `order[i]`.
#pragma once

#include "kernel/kernel_matrix.hpp"
#include "pyoptim/kernel.hpp"

namespace pyoptim {

/// SMO might never end on a matrix that is not symmetric. The error calls row i `names[i]`.
template <class T>
void require_symmetric(const DenseView<T>& matrix, Indices names, const Team& team);

/// Refuses a matrix that is sparse, not square, not finite or not symmetric.
std::unique_ptr<KernelMatrix<double>> precomputed_kernel(const MatrixView& matrix, Indices order,
                                                         const Team& team);

/// For a team of one. Values that are not finite are refused as they come.
std::unique_ptr<KernelMatrix<double>> callback_kernel(KernelCallback callback, Indices order);

}  // namespace pyoptim
