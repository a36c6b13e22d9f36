#include "kernel/symmetry.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/segment_sum.hpp"

namespace pyoptim {
namespace {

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

template <class T>
void require_finite_and_symmetric(const DenseView<T>& matrix, const Team& team) {
  if (is_plainly_symmetric(matrix, team)) return;
  require_finite(matrix, team);
  require_symmetric(matrix, index_range(0, matrix.rows), team);
}

template void require_finite_and_symmetric(const DenseView<float>&, const Team&);
template void require_finite_and_symmetric(const DenseView<double>&, const Team&);

}  // namespace pyoptim
