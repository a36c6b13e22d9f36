// One dense row against a vector of weights.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

/// Read a whole vector, or one value, so that a formula serves both a loop and its tail.
struct Whole {
  template <class T>
  XSIMD_INLINE Vector<double> operator()(const T* from) const {
    return load_widened(from);
  }
};
struct Single {
  template <class T>
  XSIMD_INLINE double operator()(const T* from) const {
    return *from;
  }
};

XSIMD_INLINE void write(double* to, const Vector<double>& value) { value.store_unaligned(to); }
XSIMD_INLINE void write(double* to, double value) { *to = value; }

template <class Body>
XSIMD_INLINE void for_lanes(Count length, const Body& body) {
  Count k = 0;
  for (; k + lanes<double> <= length; k += lanes<double>) body(Whole(), k);
  for (; k < length; ++k) body(Single(), k);
}

/// Four sums run side by side: each step of SGD waits for this one.
template <class Term>
XSIMD_INLINE double sum_lanes(Count length, const Term& term) {
  constexpr Count step = lanes<double>;
  double tail = 0;
  for (Count k = length / step * step; k < length; ++k) tail += term(Single(), k);
  if (length < step) return tail;
  Vector<double> sums[4] = {0.0, 0.0, 0.0, 0.0};
  Count k = 0;
  for (; k + (4 * step) <= length; k += 4 * step) {
    unrolled<4>([&](auto part) { sums[part] += term(Whole(), k + (part * step)); });
  }
  for (; k + step <= length; k += step) sums[0] += term(Whole(), k);
  return xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3])) + tail;
}

/// Calls `body` with a reader of row - centre.
template <class T, class Body>
XSIMD_INLINE auto with_centred(const T* row, const double* centre, const Body& body) {
  if (centre == nullptr) return body([=](auto read, Count k) { return read(row + k); });
  return body([=](auto read, Count k) { return read(row + k) - read(centre + k); });
}

template <class T>
double dot_row(const T* row, const double* centre, const double* weights, Count length) {
  return with_centred(row, centre, [=](auto x) {
    return sum_lanes(length, [=](auto read, Count k) { return x(read, k) * read(weights + k); });
  });
}

template <class T>
void add_row(const T* row, const double* centre, const double* gains, double amount, Count length,
             double* weights) {
  with_centred(row, centre, [=](auto x) {
    const auto add = [=](auto direction) {
      for_lanes(length, [=](auto read, Count k) {
        write(weights + k, read(weights + k) + (amount * direction(read, k)));
      });
    };
    if (gains == nullptr) {
      add(x);
    } else {
      add([=](auto read, Count k) { return x(read, k) * read(gains + k); });
    }
  });
}

template <class T>
double row_norm(const T* row, const double* centre, const double* gains, Count length) {
  return with_centred(row, centre, [=](auto x) {
    return sum_lanes(length,
                     [=](auto read, Count k) { return x(read, k) * read(gains + k) * x(read, k); });
  });
}

template <class T>
void add_moments(const T* row, const double* centre, Count length, double* sums, double* squares) {
  for_lanes(length, [=](auto read, Count k) {
    const auto x = read(row + k) - read(centre + k);
    write(sums + k, read(sums + k) + x);
    write(squares + k, read(squares + k) + (x * x));
  });
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
