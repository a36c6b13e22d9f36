// Products with the kernel matrix of two sets of rows on the card, computed afresh.
#pragma once

#include <span>

#include "cuda/kernel/rows.hpp"

namespace pyoptim::cuda {

/// The same ids on the host and on the card.
struct ColumnIds {
  Indices ids;
  const Index* on_card;

  [[nodiscard]] Index size() const { return std::ssize(ids); }
  [[nodiscard]] ColumnIds part(Index first, Index most) const {
    return {slice(ids, first, most), on_card + first};
  }
};

/// Works in one lane, with memory that it keeps. Long jobs go in batches, between which the call
/// can be interrupted.
class KernelProducts {
 public:
  /// Column ids are rows of `columns`.
  KernelProducts(const Rows& columns, Lane& lane) : columns_(&columns), lane_(&lane) {}

  /// out[i, j] = K(rows[i], columns[j])
  template <class T>
  void values(const Selection& rows, const ColumnIds& columns, Table<T> out);

  /// Adds weighted sums of the values, in float64, and for each row the same whatever the others.
  template <class T>
  void add_sums(const Selection& rows, const ColumnIds& columns, Index lines,
                Table<const double> weights, Table<double> sums);

  /// On the card until the next call, each to be multiplied by `scale`.
  struct Sums {
    const double* values;
    double scale;
  };

  /// Sum i is that over j of weights[j] * K(rows[i], columns[j]). Runs of terms are added in T.
  template <class T>
  Sums multiply(const Selection& rows, Indices columns, std::span<const double> weights);

  /// The same for rows that are among the columns, from the host and back.
  template <class T>
  void multiply(Indices rows, Indices columns, std::span<const double> weights,
                std::span<double> out);

 private:
  [[nodiscard]] Pairing pairing(const Selection& rows, const ColumnIds& columns) const {
    return {columns_->shape(), rows, {columns_->view(), columns.on_card, columns.size()}};
  }
  template <class Visit>
  void for_each_batch(Index rows, Index columns, Index most_values, const Visit& visit);

  const Rows* columns_;
  Lane* lane_;
  Array<Index> row_ids_;
  Array<Index> column_ids_;
  Array<double> weights_;
  Array<double> sums_;
  Array<double> scratch_;
  Array<std::byte> tables_;
};

}  // namespace pyoptim::cuda
