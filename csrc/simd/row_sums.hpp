// Sums over whole rows.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

template <class T>
void add_rows(const T* const* rows, const double* weights, Count row_count, Count length,
              double* sums) {
  constexpr Count step = lanes<double>;
  Count r = 0;
  const auto groups = [&]<int Rows>() {
    for (; r + Rows <= row_count; r += Rows) {
      const T* row[Rows];
      Vector<double> weight[Rows];
      unrolled<Rows>([&](auto k) {
        row[k] = rows[r + k];
        weight[k] = weights[r + k];
      });
      const auto total = [&](Count i) {
        Vector<double> sum = load(sums + i);
        unrolled<Rows>([&](auto k) { sum = xsimd::fma(weight[k], load_widened(row[k] + i), sum); });
        return sum;
      };
      if (length >= step) {
        // The last vector ends with the row, so it is read before its neighbour is written.
        const Vector<double> last = total(length - step);
        for (Count i = 0; i + step < length; i += step) total(i).store_unaligned(sums + i);
        last.store_unaligned(sums + length - step);
        continue;
      }
      // These go through vectors too, so that they round the same way.
      for (Count i = 0; i < length; ++i) {
        Vector<double> sum(sums[i]);
        unrolled<Rows>(
            [&](auto k) { sum = xsimd::fma(weight[k], Vector<double>(row[k][i]), sum); });
        sums[i] = sum.first();
      }
    }
  };
  groups.template operator()<8>();
  groups.template operator()<1>();
}

template <class T>
void add_dots(const T* x, const double* matrix, Count rows, Count stride, Count length,
              double* sums) {
  constexpr Count step = lanes<double>;
  if (length < step) {
    for (Count r = 0; r < rows; ++r) {
      double sum = 0;
      for (Count i = 0; i < length; ++i) sum += x[i] * matrix[(r * stride) + i];
      sums[r] += sum;
    }
    return;
  }
  const Vector<double> last = last_vector(x, length);
  Count r = 0;
  const auto groups = [&]<int Rows>() {
    for (; r + Rows <= rows; r += Rows) {
      const double* first = matrix + (r * stride);
      Vector<double> partial[Rows];
      unrolled<Rows>(
          [&](auto k) { partial[k] = last * load(first + (k * stride) + length - step); });
      for (Count i = 0; i + step < length; i += step) {
        const Vector<double> value = load_widened(x + i);
        unrolled<Rows>([&](auto k) {
          partial[k] = xsimd::fma(value, load(first + (k * stride) + i), partial[k]);
        });
      }
      unrolled<Rows>([&](auto k) { sums[r + k] += xsimd::reduce_add(partial[k]); });
    }
  };
  groups.template operator()<6>();
  groups.template operator()<2>();
  groups.template operator()<1>();
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
