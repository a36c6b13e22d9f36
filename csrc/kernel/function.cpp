#include "kernel/function.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/errors.hpp"

namespace pyoptim {

using simd::Curve;
using simd::Measure;

KernelFunction::KernelFunction(const Kernel& kernel, bool balanced) {
  require(std::isfinite(kernel.gamma) && kernel.gamma >= 0,
          "gamma must be finite and not negative; got ", kernel.gamma, ".");
  require(std::isfinite(kernel.coef0), "coef0 must be finite; got ", kernel.coef0, ".");
  require(kernel.degree >= 0, "degree must not be negative; got ", kernel.degree, ".");
  switch (kernel.type) {
    case KernelType::linear:
    case KernelType::precomputed:
      centred = balanced;
      break;
    case KernelType::polynomial:
      shape = {Measure::product, Curve::power, kernel.degree, kernel.coef0};
      scale = std::sqrt(kernel.gamma);
      break;
    case KernelType::rbf:
      shape = {Measure::product, Curve::exponential};
      scale = std::sqrt(kernel.gamma) * std::sqrt(2 * std::numbers::log2e);
      centred = true;
      break;
    case KernelType::sigmoid:
      shape = {Measure::product, Curve::tanh, 1, kernel.coef0};
      scale = std::sqrt(kernel.gamma);
      break;
    case KernelType::laplacian:
      shape = {Measure::manhattan, Curve::exponential};
      scale = kernel.gamma * std::numbers::log2e;
      centred = true;
      break;
  }
}

Sensitivity KernelFunction::sensitivity(const RowSize& row) const {
  // The roundings of a running sum add up like a random walk.
  const double summation = 0.7 + (0.32 * std::sqrt(static_cast<double>(row.terms)));
  const double reach = std::sqrt(row.squared_norm + std::abs(shape.offset));
  switch (shape.curve) {
    case Curve::exponential: {
      // The other row needs no say: if it is much larger, the value vanishes.
      const double size = std::min(row.own_term, direct_distance_limit) + 0.5;
      return {1.5 + (size * summation) + (0.5 * reach), 1};
    }
    case Curve::power: {
      const double root = std::pow(reach, shape.degree);
      return {(1 + (shape.degree * summation)) * root, root};
    }
    case Curve::tanh:
      return {(1 + summation) * (1 + reach), 1 + reach};
    case Curve::identity:
      break;
  }
  return {(1 + summation) * reach, reach};
}

template <class T>
bool KernelFunction::can_hold(const RowSize& row) const {
  constexpr bool single = sizeof(T) == 4;
  if (shape.curve == Curve::exponential) {
    return row.squared_norm < (single ? 3e4 : 1e300) && (!single || row.own_term < 3e4);
  }
  const double limit = single ? 1e12 : largest_kernel_value;
  const double base = row.squared_norm + std::abs(shape.offset);
  return base < limit && (shape.curve != Curve::power || std::pow(base, shape.degree) < limit);
}

template bool KernelFunction::can_hold<float>(const RowSize&) const;
template bool KernelFunction::can_hold<double>(const RowSize&) const;

}  // namespace pyoptim
