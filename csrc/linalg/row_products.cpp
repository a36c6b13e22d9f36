// The arithmetic of Rows.
#include <array>

#include "linalg/typed_rows.hpp"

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

}  // namespace

double Rows::dot(Index row, const double* weights, const Frame* frame) const {
  return with_typed(*this, [&](const auto& rows) { return rows.dot(row, weights, frame); });
}

void Rows::add(Index row, double amount, double* weights, const Frame* frame) const {
  with_typed(*this, [&](const auto& rows) { rows.add(row, amount, weights, frame); });
}

void Rows::dot_each(Indices batch, const double* weights, double* out, const Frame* frame) const {
  if (!narrow_ || frame != nullptr) {
    with_typed(*this, [&](const auto& rows) { rows.dot_each(batch, weights, out, frame); });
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
    with_typed(*this,
               [&](const auto& rows) { rows.add_each(batch, slopes, factor, weights, frame); });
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
  Point found(count_);
  const double cycles = 10 + (mean_length_ * (sparse_ ? 1.5 : 0.4));
  team.for_ranges(count_, 64, cycles, [&](Index begin, Index end, int) {
    with_typed(*this, [&](const auto& rows) {
      for (Index row = begin; row < end; ++row) found[row] = rows.norm(row, frame);
    });
  });
  return found;
}

void Rows::prefetch(Index row) const {
  with_typed(*this, [&](const auto& rows) { rows.prefetch(row); });
}

}  // namespace pyoptim
