#include "kernel/given_kernel.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "kernel/row_cache.hpp"
#include "kernel/symmetry.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

constexpr KernelCost stored_cost{1.5, 256, 512, 1, 1};

void translate(Indices ids, Indices order, std::vector<Index>& rows) {
  rows.clear();
  for (const Index id : ids) rows.push_back(order[id]);
}

/// Each set of columns is made from the same source and order of rows.
template <class Columns, class Source>
class GivenKernel final : public KernelMatrix<double> {
 public:
  GivenKernel(Source source, Indices order, KernelCost cost)
      : source_(std::move(source)), order_(order), cost_(cost) {}

  [[nodiscard]] KernelCost cost() const override { return cost_; }
  [[nodiscard]] std::unique_ptr<KernelColumns<double>> columns(
      const Team& /*team*/) const override {
    return std::make_unique<Columns>(source_, order_);
  }

 private:
  Source source_;
  Indices order_;
  KernelCost cost_;
};

template <class T>
class StoredColumns final : public KernelColumns<double> {
 public:
  StoredColumns(const DenseView<T>& matrix, Indices order)
      : data_(matrix.data),
        // The matrix is symmetric, so it can be read in whichever direction is contiguous.
        outer_(std::max(matrix.row_stride, matrix.column_stride)),
        inner_(std::min(matrix.row_stride, matrix.column_stride)),
        order_(order) {}

  void assign(Indices columns, const Team& /*team*/) override {
    translate(columns, order_, columns_);
  }

  void values(Indices rows, double* out, Index stride, int /*worker*/) override {
    for (const Index row : rows) {
      const T* line = data_ + (order_[row] * outer_);
      for (Index j = 0; j < std::ssize(columns_); ++j) out[j] = line[columns_[j] * inner_];
      out += stride;
    }
  }

  void add_sums(Indices rows, const double* weights, double* sums, int /*worker*/) override {
    std::vector<Index> places;
    for (const Index row : rows) places.push_back(order_[row] * inner_);
    for (const Index column : columns_) {
      const T* line = data_ + (column * outer_);
      const double weight = *weights++;
      for (Index i = 0; i < std::ssize(places); ++i) sums[i] += weight * line[places[i]];
    }
  }

 private:
  const T* data_;
  Index outer_;
  Index inner_;
  Indices order_;
  std::vector<Index> columns_;
};

class CalledColumns final : public KernelColumns<double> {
 public:
  CalledColumns(KernelCallback callback, Indices order)
      : callback_(std::move(callback)), order_(order) {}

  void assign(Indices columns, const Team& /*team*/) override {
    translate(columns, order_, columns_);
  }

  void values(Indices rows, double* out, Index stride, int /*worker*/) override {
    const Index width = call(rows);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::copy_n(&values_[i * width], width, out + (i * stride));
    }
  }

  void add_sums(Indices rows, const double* weights, double* sums, int /*worker*/) override {
    const Index width = call(rows);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      sums[i] += std::transform_reduce(weights, weights + width, &values_[i * width], 0.0);
    }
  }

 private:
  Index call(Indices rows) {
    translate(rows, order_, rows_);
    const Index count = std::ssize(rows_) * std::ssize(columns_);
    double* values = values_.reserve(count);
    callback_(rows_, columns_, values);
    require(all_finite(values, count), "The kernel returned NaN or infinity.");
    return std::ssize(columns_);
  }

  KernelCallback callback_;
  Indices order_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  Buffer<double> values_;
};

class TableKernel final : public KernelMatrix<double> {
 public:
  TableKernel(Buffer<double> values, Index size, Index stride)
      : values_(std::move(values)),
        view_{values_.data(), size, size, stride},
        ids_(index_range(0, size)) {}

  [[nodiscard]] KernelCost cost() const override { return stored_cost; }
  [[nodiscard]] std::unique_ptr<KernelColumns<double>> columns(
      const Team& /*team*/) const override {
    return std::make_unique<StoredColumns<double>>(view_, ids_);
  }

 private:
  Buffer<double> values_;
  DenseView<double> view_;
  std::vector<Index> ids_;
};

/// A callback's whole matrix, of which it is asked for one half.
Buffer<double> tabulate(const KernelCallback& callback, Indices order, Index stride,
                        const Team& team) {
  constexpr Index band = 192;
  const std::vector<Index> ids = index_range(0, std::ssize(order));
  Buffer<double> values(std::ssize(ids) * stride);
  CalledColumns called(callback, order);
  std::vector<double*> lines;
  for (Index first = 0; first < std::ssize(ids); first += band) {
    team.poll();
    const Indices rows = slice(Indices(ids), first, band);
    double* block = &values[first * stride];
    called.assign(Indices(ids).first(first + rows.size()), team);
    called.values(rows, block, stride, 0);
    simd::routines<double>().scatter_columns({block, std::ssize(rows), stride}, first, lines.data(),
                                             first);
    for (const Index row : rows) lines.push_back(&values[row * stride]);
  }
  return values;
}

template <class T>
std::unique_ptr<KernelMatrix<double>> stored_kernel(const DenseView<T>& matrix, Indices order,
                                                    const Team& team) {
  require_finite_and_symmetric(matrix, team);
  return std::make_unique<GivenKernel<StoredColumns<T>, DenseView<T>>>(matrix, order, stored_cost);
}

}  // namespace

std::unique_ptr<KernelMatrix<double>> precomputed_kernel(const MatrixView& matrix, Indices order,
                                                         const Team& team) {
  require(!is_sparse(matrix), "Sparse precomputed kernels are not supported.");
  if (row_count(matrix) != column_count(matrix)) require_finite(matrix, team);
  require(row_count(matrix) == column_count(matrix),
          "Precomputed matrix must be a square matrix. Input is a ", row_count(matrix), "x",
          column_count(matrix), " matrix.");
  if (const auto* floats = std::get_if<DenseView<float>>(&matrix)) {
    return stored_kernel(*floats, order, team);
  }
  return stored_kernel(std::get<DenseView<double>>(matrix), order, team);
}

std::unique_ptr<KernelMatrix<double>> table_kernel(Buffer<double> values, Index size,
                                                   Index stride) {
  return std::make_unique<TableKernel>(std::move(values), size, stride);
}

std::unique_ptr<KernelMatrix<double>> callback_kernel(KernelCallback callback, Indices order,
                                                      Index budget_bytes, const Team& team) {
  // Up to here, SMO would ask for about half of the values anyway, and in far more calls.
  constexpr Index most_tabulated = 4096;
  const Index size = std::ssize(order);
  const Index row_bytes = RowCache<double>::padded_bytes(size);
  if (size <= most_tabulated && size * row_bytes <= budget_bytes) {
    const Index stride = row_bytes / Index{sizeof(double)};
    return table_kernel(tabulate(callback, order, stride, team), size, stride);
  }
  return std::make_unique<GivenKernel<CalledColumns, KernelCallback>>(
      std::move(callback), order, KernelCost{100, 2048, 512, 1, 1, true});
}

}  // namespace pyoptim
