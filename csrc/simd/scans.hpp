// Single passes over a matrix's arrays, or a vector of weights, that do little with each entry.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

/// 0 * x is NaN unless x is finite.
template <class T>
bool all_finite(const T* values, Count count) {
  Word<T> seen = 0;
  for (Count k = 0; k < count; ++k) seen |= __builtin_bit_cast(Word<T>, values[k] * T{0});
  return static_cast<Word<T>>(seen << 1U) == 0;
}

template <class T>
ColumnScan scan_columns(const StoredRow<T>& run, Count width) {
  return with_columns(run, [&]<class Column>(const Column* columns) {
    using Unsigned = std::make_unsigned_t<Column>;
    if (run.count <= 0) return ColumnScan{true, 0};
    auto largest = static_cast<Unsigned>(columns[0]);
    Unsigned falls = 0;
    for (Count k = 1; k < run.count; ++k) {
      const auto column = static_cast<Unsigned>(columns[k]);
      largest = column > largest ? column : largest;
      falls += columns[k] <= columns[k - 1] ? 1 : 0;
    }
    const auto last = static_cast<Column>(largest);
    return ColumnScan{last >= 0 && last < width, static_cast<Count>(falls)};
  });
}

template <class T>
void renumber_columns(const StoredRow<T>& run, const ColumnGroup* groups, std::int32_t* out) {
  with_columns(run, [&, count = run.count](const auto* columns) {
    for (Count k = 0; k < count; ++k) {
      const ColumnGroup group = groups[columns[k] >> 5];
      const std::uint32_t earlier = (1U << (columns[k] & 31)) - 1;
      out[k] = group.before + __builtin_popcount(group.present & earlier);
    }
  });
}

inline Magnitudes decay_weights(const Decay& given, const double* gains, Count length,
                                double* weights) {
  const Decay decay = given;  // a copy that the stores cannot alias
  const Vector<double> common_kept(1 / (1 + (decay.gain * decay.stiffness)));
  Vector<double> sums(0.0);
  Vector<double> squares(0.0);
  Vector<double> largest(0.0);
  const auto take = [&](double* values, const double* own_gains) {
    const Vector<double> gain = gains != nullptr ? load(own_gains) : Vector<double>(decay.gain);
    const auto kept = gains != nullptr ? 1.0 / (1.0 + (gain * decay.stiffness)) : common_kept;
    const auto owed = gain * decay.owed;
    const auto scaled = decay.factor * load(values);
    const auto moved = kept * (scaled - xsimd::min(xsimd::max(scaled, -owed), owed));
    moved.store_unaligned(values);
    sums += xsimd::abs(moved);
    squares += moved * moved;
    largest = xsimd::max(largest, xsimd::abs(moved));
  };
  Count k = 0;
  for (; k + lanes<double> <= length; k += lanes<double>)
    take(weights + k, gains != nullptr ? gains + k : nullptr);
  double rest[lanes<double>] = {};
  double rest_gains[lanes<double>] = {};
  for (Count i = k; i < length; ++i) {
    rest[i - k] = weights[i];
    if (gains != nullptr) rest_gains[i - k] = gains[i];
  }
  take(rest, rest_gains);
  for (Count i = k; i < length; ++i) weights[i] = rest[i - k];
  return {xsimd::reduce_add(sums), xsimd::reduce_add(squares), xsimd::reduce_max(largest)};
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
