// Elementary functions of whole arrays.
#pragma once

#include "simd/curves.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

inline void exponentials(double* values, Count count) {
  constexpr int together = 4;
  for (Count k = 0; k < count; k += together * lanes<double>) {
    Vector<double> x[together];
    unrolled<together>(
        [&](auto v) { x[v] = load(values + k + (v * lanes<double>)) * std::numbers::log2e; });
    exp2_negative<double>(x);
    unrolled<together>([&](auto v) { x[v].store_unaligned(values + k + (v * lanes<double>)); });
  }
}

inline void logarithms_of_one_plus(double* values, Count count) {
  for (Count k = 0; k < count; k += lanes<double>) {
    xsimd::log1p(load(values + k)).store_unaligned(values + k);
  }
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
