// The columns that a very wide sparse matrix uses. Hashed features leave most of them empty.
#pragma once

#include "base/buffer.hpp"
#include "linalg/rows.hpp"

namespace pyoptim {

/// Vectors over fewer columns than this stay in a near cache.
inline constexpr Index narrowest_thin = 32'768;

/// Whether the columns are so many that vectors over them would cost more than the entries do.
bool is_thinly_filled(const MatrixView& matrix);

class PresentColumns {
 public:
  /// The rows must be sparse, and outlive it. It copies their indices alone.
  /// The columns in `also` are kept, even if they are empty.
  PresentColumns(const Rows& all, const Team& team, Indices also = {});

  /// In order, and never none.
  [[nodiscard]] Indices columns() const { return columns_; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] const Rows& rows() const { return rows_; }

  /// These two turn vectors that lie end to end from one width to the other. Absent columns get 0.
  [[nodiscard]] Point narrowed(std::span<const double> wide) const;
  [[nodiscard]] Point widened(std::span<const double> narrow) const;

 private:
  MatrixView renumber(const Rows& all, Indices also, const Team& team);

  Index width_;
  std::vector<Index> columns_;
  Buffer<std::int32_t> indices_;
  Rows rows_;
};

}  // namespace pyoptim
