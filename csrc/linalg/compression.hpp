// Many rows replaced by a few, through QR.
#pragma once

#include "linalg/gram_matrix.hpp"

namespace pyoptim {

/// A matrix with the source's Gram matrix and no more rows than its `size` columns.
Table compress_rows(Index rows, Index size, const BlockSource& source, const Team& team);

}  // namespace pyoptim
