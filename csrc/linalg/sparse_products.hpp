// One sparse row against a vector of weights.
#pragma once

#include <algorithm>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Two doubles in one register, which every supported processor has.
using DoublePair [[gnu::vector_size(16)]] = double;

template <class T>
DoublePair pair_at(const T* values) {
  return DoublePair{values[0], values[1]};
}

template <class T, class Column>
double sparse_dot(const T* values, const Column* columns, Index count, const double* weights) {
  const auto terms = [&](Index k) {
    return pair_at(values + k) * DoublePair{weights[columns[k]], weights[columns[k + 1]]};
  };
  DoublePair even{};
  DoublePair odd{};
  Index k = 0;
  for (; k + 4 <= count; k += 4) {
    even += terms(k);
    odd += terms(k + 2);
  }
  even += odd;
  // Three guarded terms in place of a loop, whose end would be mispredicted.
  double tail = 0;
  for (Index extra = 0; count > 0 && extra < 3; ++extra) {
    const Index at = std::min(k + extra, count - 1);
    tail += static_cast<double>(k + extra < count) * values[at] * weights[columns[at]];
  }
  return even[0] + even[1] + tail;
}

/// The columns are distinct, so several weights may be read before any is written.
template <class T, class Column, class Gain>
void sparse_add(const T* values, const Column* columns, Index count, double amount,
                const Gain& gain, double* weights) {
  const auto add_pair = [&](Index k) {
    const Index a = columns[k];
    const Index b = columns[k + 1];
    const DoublePair sum = DoublePair{weights[a], weights[b]} +
                           (amount * (pair_at(values + k) * DoublePair{gain(a), gain(b)}));
    weights[a] = sum[0];
    weights[b] = sum[1];
  };
  Index k = 0;
  for (; k + 4 <= count; k += 4) {
    add_pair(k);
    add_pair(k + 2);
  }
  for (; k < count; ++k) weights[columns[k]] += amount * (values[k] * gain(columns[k]));
}

}  // namespace pyoptim
