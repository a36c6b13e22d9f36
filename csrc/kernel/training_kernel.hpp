// The kernel of one fit: its matrix in both precisions, its rounding errors and its cache.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/cached_kernel.hpp"
#include "kernel/feature_kernel.hpp"
#include "kernel/rounding.hpp"
#include "pyoptim/kernel.hpp"

namespace pyoptim {

/// Problems on several threads may share it.
class TrainingKernel {
 public:
  /// Kernel row i is the caller's row `order[i]`, and `segments` divide those rows into classes.
  /// A callback, if there is one, takes the place of the kernel and the data. `balanced` says
  /// that coefficients will sum to zero.
  /// A callback's whole matrix may be made at once if it fits in `table_bytes`.
  TrainingKernel(const MatrixView& data, const Kernel& kernel, const KernelCallback& callback,
                 Indices order, std::vector<Segment> segments, bool balanced, CacheMemory& memory,
                 const Team& team, Index table_bytes = 0);
  TrainingKernel(const TrainingKernel&) = delete;
  TrainingKernel& operator=(const TrainingKernel&) = delete;
  ~TrainingKernel() = default;

  /// Whether matrix<float>() exists: the data is large enough to gain, and fits its range.
  [[nodiscard]] bool has_float32() const { return single_.has_value(); }

  template <class T>
  const KernelMatrix<T>& matrix(const Team& team);

  /// The float64 matrix for a few rows now and then, at no cost in memory.
  [[nodiscard]] const KernelMatrix<double>& exact() const { return *exact_; }

  [[nodiscard]] const std::vector<RowRounding>& rounding() const { return rounding_; }
  /// The size of kernel values on a median row.
  [[nodiscard]] double typical_value() const { return typical_value_; }

  /// What centring adds to the intercept for each unit of that row's coefficient.
  [[nodiscard]] double intercept_shift(Index row) const {
    return centre_products_.empty() ? 0 : -centre_products_[row];
  }

  /// A cache for those segments, in ascending order. A segment's values on itself are shared with
  /// every other region that has it; the rest go when the region does.
  template <class T>
  CachedRegion<T> region(Indices segments);

 private:
  template <class T>
  using SharedCaches = std::vector<std::shared_ptr<RowCache<T>>>;

  void use_features(const Kernel& kernel, bool balanced, const Team& team);
  void measure_diagonal(const Team& team);

  MatrixView data_;
  Indices order_;
  std::vector<Segment> segments_;
  std::optional<Layout> layout_;
  std::optional<FeatureKernel<float>> single_;
  std::unique_ptr<FeatureKernel<double>> double_;
  std::unique_ptr<KernelMatrix<double>> exact_;
  std::vector<RowRounding> rounding_;
  double typical_value_ = 0;
  std::vector<double> centre_products_;
  CacheMemory* memory_;
  std::tuple<SharedCaches<float>, SharedCaches<double>> shared_;
  std::mutex mutex_;
};

}  // namespace pyoptim
