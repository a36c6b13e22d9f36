// The whole kernel matrix of a few long rows, from one read of them. The tiles would first copy
// the rows twice, which costs more than all their products.
#pragma once

#include "kernel/kernel_matrix.hpp"
#include "kernel/layout.hpp"
#include "kernel/rounding.hpp"

namespace pyoptim {

/// Sets `rounding`. Null if the rows are of another shape, or their values need more care.
std::unique_ptr<KernelMatrix<double>> few_rows_kernel(const MatrixView& data, Indices order,
                                                      const Layout& layout,
                                                      std::vector<RowRounding>& rounding,
                                                      const Team& team);

}  // namespace pyoptim
