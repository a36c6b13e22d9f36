#include "kernel/given_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/segment_sum.hpp"

namespace pyoptim {
namespace {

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
    require(all_finite(values, count, 1), "The kernel returned NaN or infinity.");
    return std::ssize(columns_);
  }

  KernelCallback callback_;
  Indices order_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  Buffer<double> values_;
};

/// Whether K v and K'v agree for a random v, which takes one plain read of the matrix. NaN or a
/// pair of entries that differ would all but surely show.
template <class T>
bool is_plainly_symmetric(DenseView<T> matrix, const Team& team) {
  if (matrix.row_stride == 1) std::swap(matrix.row_stride, matrix.column_stride);
  if (matrix.column_stride != 1) return false;
  constexpr Index group = 8;
  const Index size = matrix.rows;
  const auto& simd = simd::routines<T>();
  Random random(0);
  std::vector<double> probe(size);
  for (double& entry : probe) entry = 1 + random.uniform();
  std::vector<double> by_rows(size);
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    std::array<const T*, group + simd::rows_ahead> rows{};
    for (Index first = begin; first < end; first += group) {
      inner.poll();
      for (Index k = 0; k < std::ssize(rows); ++k)
        rows[k] = matrix.data + (std::min(first + k, end - 1) * matrix.row_stride);
      const Index count = std::min(group, end - first);
      simd.dot_rows(rows.data(), count, probe.data(), size, &by_rows[first]);
      simd.add_rows(rows.data(), &probe[first], count, size, sums);
    }
  };
  const auto by_columns = sum_over_segments(size, size, 1.0 * size * size, team, add);
  for (Index i = 0; i < size; ++i) {
    const double diagonal = std::abs(matrix.data[i * (matrix.row_stride + 1)]);
    if (!(std::abs(by_rows[i] - by_columns[i]) < 1e-8 * diagonal)) return false;
  }
  return true;
}

template <class T>
std::unique_ptr<KernelMatrix<double>> stored_kernel(const DenseView<T>& matrix, Indices order,
                                                    const Team& team) {
  if (!is_plainly_symmetric(matrix, team)) {
    require_finite(matrix, team);
    require_symmetric(matrix, index_range(0, matrix.rows), team);
  }
  return std::make_unique<GivenKernel<StoredColumns<T>, DenseView<T>>>(
      matrix, order, KernelCost{1.5, 256, 512, 1, 1});
}

}  // namespace

template <class T>
void require_symmetric(const DenseView<T>& matrix, Indices names, const Team& team) {
  constexpr Index side = 32;
  constexpr double slack = 1e-4;  // room for a matrix that was computed in float32
  const auto at = [&](Index i, Index j) -> double {
    return matrix.data[(i * matrix.row_stride) + (j * matrix.column_stride)];
  };
  const Index size = matrix.rows;
  std::vector<double> diagonal(size);
  for (Index i = 0; i < size; ++i) diagonal[i] = std::abs(at(i, i));
  team.for_ranges(size, side, static_cast<double>(size), [&](Index begin, Index end, int) {
    for (Index corner = 0; corner < end; corner += side) {
      for (Index i = begin; i < end; ++i) {
        for (Index j = corner; j < std::min(corner + side, i); ++j) {
          if (at(i, j) == at(j, i)) continue;
          const double scale = std::abs(at(i, j)) + diagonal[i] + diagonal[j];
          require(std::abs(at(i, j) - at(j, i)) <= slack * scale,
                  "A kernel matrix must be symmetric, but K[", names[i], ", ", names[j], "] is ",
                  at(i, j), " and K[", names[j], ", ", names[i], "] is ", at(j, i),
                  ". (K + K.T) / 2 is symmetric.");
        }
      }
    }
  });
}

template void require_symmetric(const DenseView<double>&, Indices, const Team&);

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

std::unique_ptr<KernelMatrix<double>> callback_kernel(KernelCallback callback, Indices order) {
  return std::make_unique<GivenKernel<CalledColumns, KernelCallback>>(
      std::move(callback), order, KernelCost{100, 2048, 512, 1, 1, true});
}

}  // namespace pyoptim
