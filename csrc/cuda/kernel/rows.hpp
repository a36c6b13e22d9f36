// Rows centred, scaled and copied to the card.
#pragma once

#include <optional>
#include <vector>

#include "cuda/kernel/tiles.hpp"
#include "kernel/rounding.hpp"

namespace pyoptim::cuda {

/// Row i is `data[order[i]]`. Any lane may read them.
class Rows {
 public:
  Rows(const MatrixView& data, Indices order, const Layout& layout, const Team& team);

  [[nodiscard]] const RowsView& view() const { return view_; }
  [[nodiscard]] const simd::KernelShape& shape() const { return layout_->function().shape; }
  [[nodiscard]] bool dense() const { return layout_->dense_centre() != nullptr; }
  /// The values that a row has on the card, on average.
  [[nodiscard]] Index mean_length() const { return mean_length_; }

  [[nodiscard]] const RowSize& size(Index row) const { return sizes_[row]; }
  [[nodiscard]] const std::vector<RowRounding>& rounding() const { return rounding_; }
  /// The first row that float64 cannot hold.
  [[nodiscard]] std::optional<Index> overflow() const;
  [[nodiscard]] bool suit_float32() const;

 private:
  void measure(const PreparedRows<double>& prepared, Interval rows);
  [[nodiscard]] std::vector<RowTerms> terms(Interval rows) const;
  void copy_dense(const MatrixView& data, Indices order, const Team& team, Lane& lane);
  void copy_sparse(const MatrixView& data, Indices order, const Team& team, Lane& lane);

  const Layout* layout_;
  std::vector<RowSize> sizes_;
  std::vector<RowRounding> rounding_;
  Index mean_length_ = 0;
  Array<RowTerms> terms_;
  Array<double> doubles_;
  Array<float> singles_;
  Array<Index> offsets_;
  Array<SparseEntry> entries_;
  RowsView view_;
};

}  // namespace pyoptim::cuda
