// The checks of a kernel matrix that the caller gives.
#pragma once

#include "base/team.hpp"

namespace pyoptim {

/// SMO might never end on a matrix that is not symmetric. The error calls row i `names[i]`.
template <class T>
void require_symmetric(const DenseView<T>& matrix, Indices names, const Team& team);

template <class T>
void require_finite_and_symmetric(const DenseView<T>& matrix, const Team& team);

}  // namespace pyoptim
