// The kernel matrix of a training set, as solvers see it.
#pragma once

#include <memory>
#include <span>

#include "base/buffer.hpp"
#include "base/team.hpp"

namespace pyoptim {

/// Some columns of the matrix. The workers of one team may read them side by side.
template <class T>
class KernelColumns {
 public:
  virtual ~KernelColumns() = default;

  virtual void assign(Indices columns, const Team& team) = 0;

  /// out[i * stride + j] = K(rows[i], columns[j]). It may write finite values on up to the next
  /// multiple of simd::padding.
  virtual void values(Indices rows, T* out, Index stride, int worker) = 0;

  /// sums[i] += sum over j of weights[j] * K(rows[i], columns[j]). Zeros pad the weights.
  virtual void add_sums(Indices rows, const double* weights, double* sums, int worker) = 0;
};

struct KernelCost {
  double cycles_per_value;
  /// The rows and columns that suit one call.
  Index rows;
  Index columns;
  /// Rows and columns are best computed in groups of this many.
  Index row_group;
  Index column_group;
  /// Whether each call has a high cost of its own, so that fewer and larger ones are better.
  bool called = false;
  /// Whether K(i, j) and K(j, i) agree to the bit.
  bool symmetric = false;
};

template <class T>
class KernelMatrix {
 public:
  virtual ~KernelMatrix() = default;

  [[nodiscard]] virtual KernelCost cost() const = 0;
  [[nodiscard]] virtual std::unique_ptr<KernelColumns<T>> columns(const Team& team) const = 0;
};

/// Threaded products with a kernel matrix, computed afresh.
template <class T>
class KernelProducts {
 public:
  KernelProducts(const KernelMatrix<T>& matrix, const Team& team)
      : cost_(matrix.cost()), columns_(matrix.columns(team)), team_(&team) {}

  /// out[i] = sum over j of weights[j] * K(rows[i], columns[j])
  void multiply(Indices rows, Indices columns, std::span<const double> weights,
                std::span<double> out);

  /// The same for ascending lists. Where many rows are in both, each value among those serves
  /// twice.
  void multiply_overlapping(Indices rows, Indices columns, std::span<const double> weights,
                            std::span<double> out);

 private:
  void add_square(Indices ids, std::span<const double> weights, std::span<double> sums);

  KernelCost cost_;
  std::unique_ptr<KernelColumns<T>> columns_;
  const Team* team_;
  Buffer<double> weights_;
};

}  // namespace pyoptim
