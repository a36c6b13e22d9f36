#include "kernel/training_kernel.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "kernel/few_rows.hpp"
#include "kernel/given_kernel.hpp"
#include "kernel/symmetry.hpp"

namespace pyoptim {

TrainingKernel::TrainingKernel(const MatrixView& data, const Kernel& kernel,
                               const KernelCallback& callback, Indices order,
                               std::vector<Segment> segments, bool balanced, CacheMemory& memory,
                               const Team& team, Index table_bytes)
    : data_(data),
      order_(order),
      segments_(std::move(segments)),
      memory_(&memory),
      shared_(segments_.size(), segments_.size()) {
  rounding_.reserve(order.size());
  if (!callback && kernel.type != KernelType::precomputed) {
    use_features(kernel, balanced, team);
  } else {
    exact_ = callback ? callback_kernel(callback, order, table_bytes, team)
                      : precomputed_kernel(data, order, team);
    measure_diagonal(team);
  }
  typical_value_ = typical_kernel_value(rounding_);
}

void TrainingKernel::use_features(const Kernel& kernel, bool balanced, const Team& team) {
  require_finite(data_, team);
  layout_.emplace(data_, order_, KernelFunction(kernel, balanced));
  if (kernel.type == KernelType::linear) {
    centre_products_ = centre_products(data_, order_, layout_.value());
  }
  exact_ = few_rows_kernel(data_, order_, layout_.value(), rounding_, team);
  if (exact_) {
    layout_.reset();
    return;
  }
  exact_ = std::make_unique<FeatureKernel<double>>(data_, order_, layout_.value());
  const auto measure = [&](auto& matrix) {
    rounding_.clear();
    return measure_rows(matrix.keep_rows(team), std::ssize(order_), layout_.value().function(),
                        rounding_);
  };
  if (std::ssize(order_) >= float32_rows) {
    if (!measure(single_.emplace(data_, order_, layout_.value())) && suits_float32(rounding_))
      return;
    single_.reset();
  }
  double_ = std::make_unique<FeatureKernel<double>>(data_, order_, layout_.value());
  if (const auto row = measure(*double_)) refuse_overflow(order_[*row]);
}

/// No value of a positive semi-definite matrix exceeds the root of its two diagonal entries.
void TrainingKernel::measure_diagonal(const Team& team) {
  const Index side = (exact_->cost().called ? 3 : 1) * simd::padding;
  const auto columns = exact_->columns(team);
  std::vector<double> block(side * side);
  for (Index first = 0; first < std::ssize(order_); first += side) {
    const auto ids = index_range(first, std::min(first + side, std::ssize(order_)));
    columns->assign(ids, team);
    columns->values(ids, block.data(), side, 0);
    require_symmetric(DenseView<double>{block.data(), std::ssize(ids), std::ssize(ids), side},
                      order_.subspan(first), team);
    for (const Index id : ids) {
      const double diagonal = std::abs(block[(id - first) * (side + 1)]);
      require(diagonal < largest_kernel_value, "The kernel overflows on row ", order_[id],
              ": its value is ", diagonal, ". Scale it.");
      rounding_.push_back(
          {{std::sqrt(diagonal), std::sqrt(diagonal)}, static_cast<std::uint64_t>(id)});
    }
  }
}

template <class T>
const KernelMatrix<T>& TrainingKernel::matrix(const Team& team) {
  if constexpr (std::is_same_v<T, float>) {
    return single_.value();
  } else {
    if (!layout_) return *exact_;
    const std::scoped_lock lock(mutex_);
    if (!double_) {
      auto made = std::make_unique<FeatureKernel<double>>(data_, order_, layout_.value());
      made->keep_rows(team);
      double_ = std::move(made);
    }
    return *double_;
  }
}

template <class T>
CachedRegion<T> TrainingKernel::region(Indices segments) {
  // Shared rows stay to the end of the fit, so they leave room for each region's own.
  const double shared_share = segments.size() == segments_.size() ? 1 : 0.5;
  const std::scoped_lock lock(mutex_);
  CachedRegion<T> region;
  for (const Index from : segments) {
    region.segments.push_back(segments_[from]);
    for (const Index on : segments) {
      std::shared_ptr<RowCache<T>> own;
      auto& cache = from == on ? std::get<SharedCaches<T>>(shared_)[from] : own;
      if (!cache) {
        cache = std::make_shared<RowCache<T>>(*memory_, segments_[from].size(),
                                              segments_[on].size(), from == on ? shared_share : 1);
      }
      region.caches.push_back(cache);
    }
  }
  return region;
}

template const KernelMatrix<float>& TrainingKernel::matrix(const Team&);
template const KernelMatrix<double>& TrainingKernel::matrix(const Team&);
template CachedRegion<float> TrainingKernel::region(Indices);
template CachedRegion<double> TrainingKernel::region(Indices);

}  // namespace pyoptim
