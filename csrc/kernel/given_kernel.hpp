// Kernel matrices that the caller supplies. Row i of each is the caller's row `order[i]`.
#pragma once

#include "kernel/kernel_matrix.hpp"
#include "pyoptim/kernel.hpp"

namespace pyoptim {

/// Refuses a matrix that is sparse, not square, not finite or not symmetric.
std::unique_ptr<KernelMatrix<double>> precomputed_kernel(const MatrixView& matrix, Indices order,
                                                         const Team& team);

/// Holds a whole matrix that is already in the order of the kernel.
std::unique_ptr<KernelMatrix<double>> table_kernel(Buffer<double> values, Index size, Index stride);

/// For a team of one. Values that are not finite are refused as they come. A small matrix is made
/// at once, if it takes no more than `budget_bytes`.
std::unique_ptr<KernelMatrix<double>> callback_kernel(KernelCallback callback, Indices order,
                                                      Index budget_bytes, const Team& team);

}  // namespace pyoptim
