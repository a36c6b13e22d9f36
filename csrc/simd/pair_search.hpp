// The two passes of an SMO step over a block.
#pragma once

#include "simd/vector.hpp"

namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE {

struct LaneNumber {
  static constexpr unsigned get(unsigned lane, unsigned /*size*/) { return lane; }
};

/// Finds the position of the largest score with one maximum a vector: each score's lowest bits are
/// replaced by its position. Scores within 0.05% of each other may swap, which only changes the
/// order of steps.
template <class T>
class BestScore {
 public:
  XSIMD_INLINE void offer(Vector<T> score) {
    const Bits<T> tagged = (xsimd::bitwise_cast<Word<T>>(score) & Bits<T>(~mask)) | positions_;
    const Vector<T> larger = xsimd::max(earlier_, xsimd::bitwise_cast<T>(tagged));
    earlier_ = later_;  // two chains, for the latency of the maximum
    later_ = larger;
    positions_ += Bits<T>(lanes<T>);
  }

  [[nodiscard]] XSIMD_INLINE Count position() const {
    const T best = xsimd::reduce_max(xsimd::max(earlier_, later_));
    return static_cast<Count>(__builtin_bit_cast(Word<T>, best) & mask);
  }

 private:
  static constexpr Word<T> mask = (Word<T>{1} << position_bits) - 1;
  static constexpr T lowest = sizeof(T) == 4 ? -0x1p120F : static_cast<T>(-0x1p1000);

  Bits<T> positions_ = xsimd::make_batch_constant<Word<T>, LaneNumber>().as_batch();
  Vector<T> earlier_ = lowest;
  Vector<T> later_ = lowest;
};

/// Calls `body` with the start of each vector of a padded array.
template <class T, class Body>
XSIMD_INLINE void for_each_vector(Count count, const Body& body) {
  for (Count t = 0; t < count; t += 2 * lanes<T>) {
    body(t);
    body(t + lanes<T>);
  }
}

template <class T>
Count step_and_search(const StepArrays<T>& arrays, const T* raised, const T* lowered, T step,
                      T level) {
  T* residuals = arrays.residual;
  const T* up = arrays.up;
  BestScore<T> best;
  for_each_vector<T>(arrays.count, [&](Count t) {
    const Vector<T> residual =
        xsimd::fma(Vector<T>(step), load(lowered + t) - load(raised + t), load(residuals + t));
    residual.store_unaligned(residuals + t);
    best.offer((residual - level) + load(up + t));
  });
  return best.position();
}

template <class T>
Partner<T> find_partner(const StepArrays<T>& arrays, T top, const T* kernel_row, T diagonal,
                        T least_curvature) {
  BestScore<T> best;
  Vector<T> widest(T{0});
  const auto search = [&](const auto& score) {
    for_each_vector<T>(arrays.count, [&](Count t) {
      const Vector<T> gap =
          xsimd::max(top - (load(arrays.residual + t) + load(arrays.down + t)), Vector<T>(T{0}));
      widest = xsimd::max(widest, gap);
      best.offer(score(gap, t));
    });
  };
  if (kernel_row == nullptr) {
    search([](Vector<T> gap, Count /*t*/) { return gap; });
  } else {
    search([&](Vector<T> gap, Count t) {
      const Vector<T> curvature =
          xsimd::fma(Vector<T>(T{-2}), load(kernel_row + t), load(arrays.diagonal + t) + diagonal);
      return gap * gap * xsimd::reciprocal(xsimd::max(curvature, Vector<T>(least_curvature)));
    });
  }
  return {best.position(), xsimd::reduce_max(widest)};
}

}  // namespace pyoptim::simd::PYOPTIM_TARGET_NAMESPACE
