// All dot products among long vectors that are read a piece at a time.
#pragma once

#include <functional>

#include "base/team.hpp"
#include "linalg/table.hpp"

namespace pyoptim {

struct Interval {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

/// Writes a block of a matrix by rows, without gaps. Several threads call it at once.
using BlockSource = std::function<void(Interval rows, Interval columns, double* out)>;

/// A'A
Table gram_of_columns(Index rows, Index columns, const BlockSource& source, const Team& team);
/// AA'
Table gram_of_rows(Index rows, Index columns, const BlockSource& source, const Team& team);

/// Copies the part below the diagonal to the part above.
void mirror_lower(Table& square);

}  // namespace pyoptim
