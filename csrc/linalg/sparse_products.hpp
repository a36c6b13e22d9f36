// One sparse row against a vector of weights.
#pragma once

#include <array>
#include <cstdint>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Two doubles in one register, which every supported processor has.
using DoublePair [[gnu::vector_size(16)]] = double;

template <class T>
DoublePair pair_at(const T* values) {
  return DoublePair{values[0], values[1]};
}

/// How the next call's entries lie: anywhere, or soon after these, where they are then prefetched.
enum class Next : std::uint8_t { anywhere, soon_after };

/// Calls `body` with what suits a pass in order over that many entries. While they stay in the
/// cache, prefetches only cost time.
template <class Body>
void with_next(Index entries, const Body& body) {
  constexpr Index most_in_cache = 2'000'000;
  if (entries > most_in_cache) {
    body.template operator()<Next::soon_after>();
  } else {
    body.template operator()<Next::anywhere>();
  }
}

/// Here and below, the last four entries are taken together even where some are taken twice. A
/// loop over the remainder would be mispredicted.
template <Next Following = Next::anywhere, class T, class Column>
[[gnu::always_inline]] inline double sparse_dot(const T* values, const Column* columns, Index count,
                                                const double* weights) {
  if (count < 4) {
    double sum = 0;
    for (Index k = 0; k < count; ++k) sum += values[k] * weights[columns[k]];
    return sum;
  }
  static constexpr std::array<double, 8> fresh{0, 0, 0, 1, 1, 1, 1, 1};
  const auto weights_at = [&](Index k) {
    return DoublePair{weights[columns[k]], weights[columns[k + 1]]};
  };
  const double* kept = &fresh[(count - 1) & 3];
  DoublePair even = pair_at(kept) * pair_at(values + count - 4) * weights_at(count - 4);
  DoublePair odd = pair_at(kept + 2) * pair_at(values + count - 2) * weights_at(count - 2);
  for (Index k = 0; k + 4 < count; k += 4) {
    if constexpr (Following == Next::soon_after) {
      constexpr Index ahead = 384;
      __builtin_prefetch(values + k + ahead);
      __builtin_prefetch(columns + k + ahead);
    }
    even += pair_at(values + k) * weights_at(k);
    odd += pair_at(values + k + 2) * weights_at(k + 2);
  }
  even += odd;
  return even[0] + even[1];
}

/// The columns are distinct, so several weights may be read before any is written.
template <class T, class Column, class Gain>
[[gnu::always_inline]] inline void sparse_add(const T* values, const Column* columns, Index count,
                                              double amount, const Gain& gain, double* weights) {
  if (count < 4) {
    for (Index k = 0; k < count; ++k)
      weights[columns[k]] += amount * (values[k] * gain(columns[k]));
    return;
  }
  const auto moved = [&](Index k) {
    const Index a = columns[k];
    const Index b = columns[k + 1];
    return DoublePair{weights[a], weights[b]} +
           (amount * (pair_at(values + k) * DoublePair{gain(a), gain(b)}));
  };
  const auto write = [&](Index k, DoublePair pair) {
    weights[columns[k]] = pair[0];
    weights[columns[k + 1]] = pair[1];
  };
  const std::array last{moved(count - 4), moved(count - 2)};
  for (Index k = 0; k + 4 < count; k += 4) {
    write(k, moved(k));
    write(k + 2, moved(k + 2));
  }
  write(count - 4, last[0]);
  write(count - 2, last[1]);
}

}  // namespace pyoptim
