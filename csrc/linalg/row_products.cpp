// The arithmetic of Rows.
#include <array>

#include "linalg/rows.hpp"
#include "linalg/sparse_products.hpp"

namespace pyoptim {
namespace {

/// Calls `body` with a width of up to `Rows::widest_narrow` as a constant.
template <Index Width = 1, class Body>
[[gnu::always_inline]] inline void with_width(Index width, const Body& body) {
  if (width == Width) {
    body(std::integral_constant<Index, Width>());
  } else if constexpr (Width < Rows::widest_narrow) {
    with_width<Width + 1>(width, body);
  }
}

const double* gains_of(const Frame* frame) {
  return frame == nullptr || frame->gains.empty() ? nullptr : frame->gains.data();
}

/// Calls `body` with the gain as a function of the column.
template <class Body>
auto with_gains(const double* gains, const Body& body) {
  if (gains == nullptr) return body([](Index) { return 1.0; });
  return body([gains](Index j) { return gains[j]; });
}

const double* centre_of(const Frame* frame) {
  return frame == nullptr || frame->centred.empty() ? nullptr : frame->centre.data();
}

template <class View, class Gain>
double sparse_norm(const View& view, Index row, const Frame& frame, const Gain& gain) {
  const auto term = [&](Index j, double value) { return value * gain(j) * value; };
  const Index end = view.offsets[row + 1];
  Index k = view.offsets[row];
  double sum = 0;
  for (const Index j : frame.centred) {
    for (; k < end && view.indices[k] < j; ++k) sum += term(view.indices[k], view.values[k]);
    const double value = k < end && view.indices[k] == j ? view.values[k++] : 0;
    sum += term(j, value - frame.centre[j]);
  }
  for (; k < end; ++k) sum += term(view.indices[k], view.values[k]);
  return sum;
}

}  // namespace

double Rows::dot(Index row, const double* weights, const Frame* frame) const {
  return std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const Index k = view.offsets[row];
          double sum =
              sparse_dot(view.values + k, view.indices + k, view.offsets[row + 1] - k, weights);
          if (frame == nullptr) return sum;
          for (const Index j : frame->centred) sum -= frame->centre[j] * weights[j];
          return sum;
        } else {
          const auto* values = view.data + (row * view.row_stride);
          return routines(values).dot_row(values, centre_of(frame), weights, columns_);
        }
      },
      view_);
}

void Rows::add(Index row, double amount, double* weights, const Frame* frame) const {
  const double* gains = gains_of(frame);
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const auto scatter = [&](const auto& gain) {
            const Index k = view.offsets[row];
            sparse_add(view.values + k, view.indices + k, view.offsets[row + 1] - k, amount, gain,
                       weights);
            if (frame == nullptr) return;
            for (const Index j : frame->centred)
              weights[j] -= amount * (frame->centre[j] * gain(j));
          };
          with_gains(gains, scatter);
        } else {
          const auto* values = view.data + (row * view.row_stride);
          routines(values).add_row(values, centre_of(frame), gains, amount, columns_, weights);
        }
      },
      view_);
}

void Rows::dot_each(Indices batch, const double* weights, double* out, const Frame* frame) const {
  if (!narrow_ || frame != nullptr) {
    for (const Index row : batch) *out++ = dot(row, weights, frame);
    return;
  }
  with_width(columns_, [&, view = *narrow_](auto width) {
    for (const Index row : batch) {
      const double* values = view.data + (row * view.row_stride);
      double sum = values[0] * weights[0];
      for (Index j = 1; j < width; ++j) sum += values[j] * weights[j];
      *out++ = sum;
    }
  });
}

void Rows::add_each(Indices batch, const double* slopes, double factor, double* weights,
                    const Frame* frame) const {
  if (!narrow_ || frame != nullptr) {
    for (Index k = 0; k < std::ssize(batch); ++k) {
      if (slopes[k] != 0) add(batch[k], factor * slopes[k], weights, frame);
    }
    return;
  }
  with_width(columns_, [&, view = *narrow_](auto width) {
    std::array<double, decltype(width)::value> sums{};
    for (Index k = 0; k < std::ssize(batch); ++k) {
      const double* values = view.data + (batch[k] * view.row_stride);
      for (Index j = 0; j < width; ++j) sums[j] += slopes[k] * values[j];
    }
    for (Index j = 0; j < width; ++j) weights[j] += factor * sums[j];
  });
}

Point Rows::norms(const Frame& frame, const Team& team) const {
  const double* gains = gains_of(&frame);
  const double* centre = centre_of(&frame);
  const auto norm = [&]<class View>(const View& view, Index row) {
    if constexpr (Sparse<View>) {
      return with_gains(gains,
                        [&](const auto& gain) { return sparse_norm(view, row, frame, gain); });
    } else {
      const auto* values = view.data + (row * view.row_stride);
      return routines(values).row_norm(values, centre, gains, columns_);
    }
  };
  Point found(count_);
  team.for_ranges(count_, 64, mean_length_ + 10.0, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      found[row] = std::visit([&](const auto& view) { return norm(view, row); }, view_);
    }
  });
  return found;
}

void Rows::prefetch(Index row) const {
  constexpr Index line = 64;
  constexpr Index most = 1024;  // entries; the hardware follows a longer run by itself
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const Index begin = view.offsets[row];
          const Index last = std::min(view.offsets[row + 1], begin + most);
          for (Index k = begin; k < last; k += line / 4) {
            for (const Index at : {k, std::min(k + (line / 8), last)}) {
              __builtin_prefetch(view.values + at);
              if (at == k || sizeof(*view.indices) == 8) __builtin_prefetch(view.indices + at);
            }
          }
          __builtin_prefetch(view.values + last);
          __builtin_prefetch(view.indices + last);
        } else {
          const auto* values = view.data + (row * view.row_stride);
          const Index count = std::min(columns_, most);
          for (Index k = 0; k < count; k += line / sizeof(*values)) __builtin_prefetch(values + k);
          __builtin_prefetch(values + count - 1);
        }
        // GCC otherwise finds this function free of effects, and drops the call.
        asm volatile("");
      },
      view_);
}

void Rows::add_dense_moments(Index row, const double* centre, double* sums, double* squares) const {
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (!Sparse<View>) {
          const auto* values = view.data + (row * view.row_stride);
          routines(values).add_moments(values, centre, columns_, sums, squares);
        }
      },
      view_);
}

}  // namespace pyoptim
