// One dense column, read less a constant, against a vector with an entry for each row.
#pragma once

#include "simd/row_steps.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <class T>
XSIMD_INLINE auto shifted(const T* column, double shift) {
  return [=](auto read, Count k) { return read(column + k) - shift; };
}

template <class T>
double dot_column(const T* column, double shift, const double* other, Count length) {
  const auto x = shifted(column, shift);
  return sum_lanes(length, [=](auto read, Count k) { return x(read, k) * read(other + k); });
}

template <class T>
void add_column(const T* column, double shift, const double* gains, double amount, Count length,
                double* sums) {
  with_gains(gains, shifted(column, shift), [=](auto scaled) {
    for_lanes(length, [=](auto read, Count k) {
      write(sums + k, read(sums + k) + (amount * scaled(read, k)));
    });
  });
}

template <class T>
Powers column_powers(const T* column, double shift, const double* gains, Count length) {
  const auto x = shifted(column, shift);
  return with_gains(gains, x, [=](auto scaled) {
    Vector<double> firsts[2] = {0.0, 0.0};
    Vector<double> seconds[2] = {0.0, 0.0};
    Count k = 0;
    const auto take = [&](auto part) {
      firsts[part] += scaled(Whole(), k);
      seconds[part] += scaled(Whole(), k) * x(Whole(), k);
      k += lanes<double>;
    };
    while (k + (2 * lanes<double>) <= length) unrolled<2>(take);
    if (k + lanes<double> <= length) take(0);
    Powers sums{xsimd::reduce_add(firsts[0] + firsts[1]),
                xsimd::reduce_add(seconds[0] + seconds[1])};
    for (; k < length; ++k) {
      sums.first += scaled(Single(), k);
      sums.second += scaled(Single(), k) * x(Single(), k);
    }
    return sums;
  });
}

template <class In, class T>
void copy_column(const In* column, double shift, const double* gains, double scale, Count length,
                 T* out) {
  with_gains(gains, shifted(column, shift), [=](auto scaled) {
    constexpr Count run = 64;
    const auto copy = [=](Count k) { out[k] = static_cast<T>(scaled(Single(), k) * scale); };
    Count first = 0;
    // Pieces of columns are too short for the processor to fetch ahead by itself.
    for (; first + (5 * run) <= length; first += run) {
      for (Count k = 0; k < run; k += 64 / sizeof(In))
        __builtin_prefetch(column + first + (4 * run) + k);
      for (Count k = 0; k < run; ++k) copy(first + k);
    }
    for (; first < length; ++first) copy(first);
  });
}

inline void rotate_pair(double cosine, double sine, const double* first, Count length,
                        double* new_first, double* second) {
  for_lanes(length, [=](auto read, Count k) {
    const auto x = read(first + k);
    const auto z = read(second + k);
    write(new_first + k, (cosine * x) + (sine * z));
    write(second + k, (cosine * z) - (sine * x));
  });
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
