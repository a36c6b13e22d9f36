// From a measure of two rows to their kernel value.
#pragma once

#include "cuda/kernel/tiles.hpp"
#include "cuda/launch.cuh"
#include "kernel/direct_distance.hpp"
#include "kernel/function.hpp"

namespace pyoptim::cuda {

__device__ inline float power_of_two(float exponent) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}
__device__ inline double power_of_two(double exponent) { return exp2(exponent); }

/// `measure` is less the rows' own terms. A call keeps the unrolled tiles short.
template <class T>
__device__ __noinline__ T curve(simd::Curve kind, int degree, T offset, T measure) {
  if (kind == simd::Curve::exponential) return power_of_two(measure);
  T base = measure + offset;
  if (kind == simd::Curve::tanh) return tanh(base);
  T power = 1;
  for (; degree > 0; degree /= 2, base *= base) power *= degree % 2 == 1 ? base : T{1};
  return power;
}

template <class T>
__device__ T curve(const simd::KernelShape& shape, T measure) {
  if (shape.curve == simd::Curve::identity) return measure;
  return curve(shape.curve, shape.degree, static_cast<T>(shape.offset), measure);
}

}  // namespace pyoptim::cuda
