// A kernel matrix computed from features.
#pragma once

#include "kernel/kernel_matrix.hpp"
#include "kernel/prepared_rows.hpp"

namespace pyoptim {

/// Its row i is `data[order[i]]`.
template <class T>
class FeatureKernel final : public KernelMatrix<T> {
 public:
  /// Converts rows as they are asked for, which suits a matrix that is seldom read.
  FeatureKernel(const MatrixView& data, Indices order, const Layout& layout);

  /// Keeps a converted copy of all rows instead. Call it before any columns are taken.
  const PreparedRows<T>& keep_rows(const Team& team);

  /// Follows data to which rows have been appended. The new ones serve only as columns.
  void extend(const MatrixView& data, Indices order);

  [[nodiscard]] KernelCost cost() const override;
  [[nodiscard]] std::unique_ptr<KernelColumns<T>> columns(const Team& team) const override;

 private:
  class Columns;

  MatrixView data_;
  Indices order_;
  const Layout* layout_;
  const simd::Routines<T>* routines_;
  PreparedRows<T> kept_;
  bool keeps_rows_ = false;
  bool keeps_columns_ = false;
};

}  // namespace pyoptim
