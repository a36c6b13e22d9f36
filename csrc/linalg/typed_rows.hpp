// The arithmetic on one row, for a known storage. A loop over short rows should hold one of these,
// since choosing among the storages can cost as much as the row does.
#pragma once

#include "linalg/rows.hpp"
#include "linalg/sparse_products.hpp"

namespace pyoptim {

/// Its methods are those of Rows.
template <class View>
class TypedRows {
 public:
  TypedRows(const Rows& rows, const View& view)
      : rows_(&rows), view_(view), usual_length_(std::min<Index>(rows.mean_length() * 4 / 3, 64)) {}

  [[nodiscard]] double dot(Index row, const double* weights, const Frame* frame) const {
    if constexpr (Sparse<View>) {
      const Index k = view_.offsets[row];
      double sum =
          sparse_dot(view_.values + k, view_.indices + k, view_.offsets[row + 1] - k, weights);
      if (frame == nullptr) return sum;
      for (const Index j : frame->centred) sum -= frame->centre[j] * weights[j];
      return sum;
    } else {
      const auto* values = view_.data + (row * view_.row_stride);
      return rows_->routines(values).dot_row(values, centre_of(frame), weights, view_.columns);
    }
  }

  void add(Index row, double amount, double* weights, const Frame* frame) const {
    if constexpr (Sparse<View>) {
      with_gains(gains_of(frame), [&](const auto& gain) {
        const Index k = view_.offsets[row];
        sparse_add(view_.values + k, view_.indices + k, view_.offsets[row + 1] - k, amount, gain,
                   weights);
        if (frame == nullptr) return;
        for (const Index j : frame->centred) weights[j] -= amount * (frame->centre[j] * gain(j));
      });
    } else {
      const auto* values = view_.data + (row * view_.row_stride);
      rows_->routines(values).add_row(values, centre_of(frame), gains_of(frame), amount,
                                      view_.columns, weights);
    }
  }

  void dot_each(Indices batch, const double* weights, double* out, const Frame* frame) const {
    for (const Index row : batch) *out++ = dot(row, weights, frame);
  }

  void add_each(Indices batch, const double* slopes, double factor, double* weights,
                const Frame* frame) const {
    for (Index k = 0; k < std::ssize(batch); ++k) {
      if (slopes[k] != 0) add(batch[k], factor * slopes[k], weights, frame);
    }
  }

  [[nodiscard]] double norm(Index row, const Frame& frame) const {
    if constexpr (Sparse<View>) {
      return with_gains(gains_of(&frame),
                        [&](const auto& gain) { return sparse_norm(row, frame, gain); });
    } else {
      const auto* values = view_.data + (row * view_.row_stride);
      return rows_->routines(values).row_norm(values, centre_of(&frame), gains_of(&frame),
                                              view_.columns);
    }
  }

  void prefetch(Index row) const {
    constexpr Index line = 64;
    constexpr Index most = 1024;  // entries; the hardware follows a longer run by itself
    if constexpr (Sparse<View>) {
      const Index begin = view_.offsets[row];
      const Index last = std::min(view_.offsets[row + 1], begin + most);
      // Most rows then take the same number of turns, which the processor foresees.
      const Index end = std::max(last, begin + usual_length_);
      for (Index k = begin; k < end; k += line / 4) {
        for (const Index part : {0, 1}) {
          const Index at = std::min(k + (part * line / 8), last);
          if (part == 0 || sizeof(*view_.values) == 8) __builtin_prefetch(view_.values + at);
          if (part == 0 || sizeof(*view_.indices) == 8) __builtin_prefetch(view_.indices + at);
        }
      }
      __builtin_prefetch(view_.values + last);
      __builtin_prefetch(view_.indices + last);
    } else {
      const auto* values = view_.data + (row * view_.row_stride);
      const Index count = std::min(view_.columns, most);
      for (Index k = 0; k < count; k += line / sizeof(*values)) __builtin_prefetch(values + k);
      __builtin_prefetch(values + count - 1);
    }
    // GCC otherwise finds this function free of effects, and drops the call.
    asm volatile("");
  }

  void prefetch_place(Index row) const { rows_->prefetch_place(row); }

 private:
  static const double* gains_of(const Frame* frame) {
    return frame == nullptr || frame->gains.empty() ? nullptr : frame->gains.data();
  }

  static const double* centre_of(const Frame* frame) {
    return frame == nullptr || frame->centred.empty() ? nullptr : frame->centre.data();
  }

  /// Calls `body` with the gain as a function of the column.
  template <class Body>
  static auto with_gains(const double* gains, const Body& body) {
    if (gains == nullptr) return body([](Index) { return 1.0; });
    return body([gains](Index j) { return gains[j]; });
  }

  template <class Gain>
  [[nodiscard]] double sparse_norm(Index row, const Frame& frame, const Gain& gain) const {
    const auto term = [&](Index j, double value) { return value * gain(j) * value; };
    const auto* values = view_.values;
    const auto* indices = view_.indices;
    const Index end = view_.offsets[row + 1];
    Index k = view_.offsets[row];
    double sum = 0;
    for (const Index j : frame.centred) {
      for (; k < end && indices[k] < j; ++k) sum += term(indices[k], values[k]);
      const double value = k < end && indices[k] == j ? values[k++] : 0;
      sum += term(j, value - frame.centre[j]);
    }
    for (; k < end; ++k) sum += term(indices[k], values[k]);
    return sum;
  }

  const Rows* rows_;
  View view_;
  Index usual_length_;
};

/// Calls `body` with the rows as their own type, so that a loop inside is compiled for each.
template <class Body>
auto with_typed(const Rows& rows, const Body& body) {
  return std::visit([&](const auto& view) { return body(TypedRows(rows, view)); }, rows.view());
}

}  // namespace pyoptim
