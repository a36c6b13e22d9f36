// Rows brought to a common scale and centre, and the totals of a block of them.
#pragma once

#include "simd/row_steps.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

/// Calls `body(reader, k)` to cover 0 .. length. The last vector ends with the row, so some places
/// may come twice.
template <class Body>
XSIMD_INLINE void cover(Count length, const Body& body) {
  constexpr Count step = lanes<double>;
  if (length < step) {
    for (Count k = 0; k < length; ++k) body(Single(), k);
    return;
  }
  for (Count k = 0; k + step < length; k += step) body(Whole(), k);
  body(Whole(), length - step);
}

XSIMD_INLINE void write(float* to, double value) { *to = static_cast<float>(value); }
XSIMD_INLINE void write(float* to, const Vector<double>& value) { value.store_unaligned(to); }

template <class In, class T>
void map_row(const In* in, const ColumnMap& map, double factor, Count length, T* out) {
  const double* scales = map.scales;
  const double* shifts = map.shifts;
  const double* drifts = map.drifts;
  const In* later = in + map.ahead;
  if (scales == nullptr) {
    cover(length, [=](auto read, Count k) {
      __builtin_prefetch(later + k);
      write(out + k, (read(in + k) - read(shifts + k)) * factor);
    });
    return;
  }
  cover(length, [=](auto read, Count k) {
    __builtin_prefetch(later + k);
    const auto shifted = (read(in + k) * read(scales + k)) - read(shifts + k);
    write(out + k, (shifted - read(drifts + k)) * factor);
  });
}

inline void column_totals(const double* block, const double* factors, Count rows, Count length,
                          double share, double* totals) {
  cover(length, [=](auto read, Count k) {
    decltype(read(block)) sums[2][3] = {{0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}};
    const auto take = [&](auto& own, Count r) {
      const auto x = read(block + (r * length) + k);
      own[0] += x * factors[r];
      own[1] += xsimd::abs(x) * share;
      own[2] += x * x;
    };
    Count r = 0;
    for (; r + 2 <= rows; r += 2) unrolled<2>([&](auto part) { take(sums[part], r + part); });
    if (r < rows) take(sums[0], r);
    unrolled<3>([&](auto t) { write(totals + (t * length) + k, sums[0][t] + sums[1][t]); });
  });
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
