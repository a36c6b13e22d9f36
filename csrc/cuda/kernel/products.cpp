#include "cuda/kernel/products.hpp"

namespace pyoptim::cuda {
namespace {

constexpr Index batch_columns = 8192;
constexpr Index batch_rows = Index{1} << 20U;
// Multiplications between two looks for an interrupt.
constexpr Index batch_terms = Index{1} << 38U;
constexpr Index stored_values = Index{1} << 26U;
constexpr Index fused_values = Index{1} << 32U;
// A sparse term costs about as much as this many dense ones.
constexpr Index sparse_cost = 16;

}  // namespace

/// Calls `visit(first_row, row_count, first_column)`.
template <class Visit>
void KernelProducts::for_each_batch(Index rows, Index columns, Index most_values,
                                    const Visit& visit) {
  const Index terms = (1 + columns_->mean_length()) * (columns_->dense() ? 1 : sparse_cost);
  const Index values = std::min(most_values, batch_terms / terms);
  const Index length =
      std::clamp<Index>(values / std::clamp<Index>(columns, 1, batch_columns), 128, batch_rows);
  for (Index left = 0; left < columns; left += batch_columns) {
    for (Index top = 0; top < rows; top += length) {
      if (top > 0 || left > 0) lane_->wait();
      visit(top, length, left);
    }
  }
}

template <class T>
void KernelProducts::values(const Selection& rows, const ColumnIds& columns, Table<T> out) {
  if (columns_->dense()) {
    dense_values(*lane_, pairing(rows, columns), out);
    return;
  }
  std::vector<Index> panel_entries(divide_up(columns.size(), sparse_panel));
  for (Index j = 0; j < columns.size(); ++j)
    panel_entries[j / sparse_panel] += columns_->size(columns.ids[j]).terms;
  sparse_values(*lane_, pairing(rows, columns), panel_entries, out, tables_);
}

template <class T>
void KernelProducts::add_sums(const Selection& rows, const ColumnIds& columns, Index lines,
                              Table<const double> weights, Table<double> sums) {
  for_each_batch(rows.count, columns.size(), stored_values,
                 [&](Index top, Index length, Index left) {
                   const Selection some_rows = rows.part(top, length);
                   const ColumnIds some_columns = columns.part(left, batch_columns);
                   const Index stride = round_up(some_columns.size(), slab_features<float>);
                   void* memory = scratch_.reserve(
                       some_rows.count * stride * Index{sizeof(T)} / Index{sizeof(double)}, *lane_);
                   const Table<T> tile{static_cast<T*>(memory), stride};
                   values(some_rows, some_columns, tile);
                   add_weighted(*lane_, tile,
                                {some_rows.count,
                                 some_columns.size(),
                                 lines,
                                 {weights.data + left, weights.stride},
                                 {sums.data + (top * sums.stride), sums.stride}});
                 });
}

template <class T>
KernelProducts::Sums KernelProducts::multiply(const Selection& rows, Indices columns,
                                              std::span<const double> weights) {
  const double scale = power_of_two_scale(weights);
  std::vector<double> scaled(weights.size());
  std::ranges::transform(weights, scaled.begin(), [&](double weight) { return weight / scale; });
  const ColumnIds chosen{columns, column_ids_.assign(columns, *lane_)};
  const double* factors = weights_.assign(scaled, *lane_);
  double* sums = sums_.reserve(rows.count, *lane_);
  lane_->zero(sums, rows.count);
  if (columns_->dense()) {
    for_each_batch(
        rows.count, chosen.size(), fused_values, [&](Index top, Index length, Index left) {
          add_dense_sums<T>(*lane_,
                            pairing(rows.part(top, length), chosen.part(left, batch_columns)),
                            factors + left, sums + top, scratch_);
        });
  } else {
    add_sums<T>(rows, chosen, 1, {factors, 0}, {sums, 1});
  }
  return {sums, scale};
}

template <class T>
void KernelProducts::multiply(Indices rows, Indices columns, std::span<const double> weights,
                              std::span<double> out) {
  if (rows.empty()) return;
  const Selection chosen{columns_->view(), row_ids_.assign(rows, *lane_), std::ssize(rows)};
  const Sums sums = multiply<T>(chosen, columns, weights);
  lane_->download(out.data(), sums.values, chosen.count);
  lane_->wait();
  for (double& sum : out) sum *= sums.scale;
}

template void KernelProducts::values(const Selection&, const ColumnIds&, Table<float>);
template void KernelProducts::values(const Selection&, const ColumnIds&, Table<double>);
template void KernelProducts::add_sums<float>(const Selection&, const ColumnIds&, Index,
                                              Table<const double>, Table<double>);
template void KernelProducts::add_sums<double>(const Selection&, const ColumnIds&, Index,
                                               Table<const double>, Table<double>);
template KernelProducts::Sums KernelProducts::multiply<float>(const Selection&, Indices,
                                                              std::span<const double>);
template KernelProducts::Sums KernelProducts::multiply<double>(const Selection&, Indices,
                                                               std::span<const double>);
template void KernelProducts::multiply<float>(Indices, Indices, std::span<const double>,
                                              std::span<double>);
template void KernelProducts::multiply<double>(Indices, Indices, std::span<const double>,
                                               std::span<double>);

}  // namespace pyoptim::cuda
