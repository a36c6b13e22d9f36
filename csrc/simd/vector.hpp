// The vector type of the instruction set being compiled.
//
// The linker keeps one copy of each inline function, whatever flags made it. So all code here lives
// in the target's own namespace, xsimd is renamed by the build, and std:: functions are not called.
#pragma once

#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "simd/routines.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <class T>
using Vector = xsimd::batch<T>;
template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
template <class T>
using Bits = xsimd::batch<Word<T>>;

template <class T>
inline constexpr Count lanes = Vector<T>::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

template <class T>
XSIMD_INLINE Vector<T> load(const T* from) {
  return Vector<T>::load_unaligned(from);
}

/// A vector of doubles from as many floats or doubles. xsimd converts through memory, and where the
/// compiler fails to see through that, each load stalls.
XSIMD_INLINE Vector<double> load_widened(const double* from) { return load(from); }
XSIMD_INLINE Vector<double> load_widened(const float* from) {
#ifdef __AVX512F__
  return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(__AVX__)
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  return {double{from[0]}, double{from[1]}};
#endif
}

/// The vector that ends with the values, with zeros where the whole vectors before it reach.
template <class T>
XSIMD_INLINE Vector<double> last_vector(const T* values, Count length) {
  constexpr Count step = lanes<double>;
  static constexpr double places[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const auto covered = static_cast<double>(-length & (step - 1));
  return xsimd::select(load(places) >= covered, load_widened(values + length - step),
                       Vector<double>(0.0));
}

/// Calls `body` with whichever array of columns the row has.
template <class T, class Body>
XSIMD_INLINE auto with_columns(const StoredRow<T>& row, const Body& body) {
  return row.short_columns != nullptr ? body(row.short_columns) : body(row.long_columns);
}

/// Calls `body` with 0 .. N - 1 as constants, so that arrays of vectors stay in registers.
template <int N, class Body>
XSIMD_INLINE void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, N>());
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
