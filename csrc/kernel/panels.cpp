#include "kernel/panels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pyoptim {

template <class T>
struct Panels<T>::Strip {
  simd::Tile<T> tile;
  std::array<T, tile_rows> own_terms;
  bool cancels;  ///< whether norms so large may swallow a distance
};

template <class T>
void Panels<T>::pack(const PreparedRows<T>& rows, Indices ids, const Team& team) {
  packed_ = &rows;
  ids_.assign(ids.begin(), ids.end());
  const Index width = layout_->sparse() ? routines_->sparse_width : routines_->dense_width;
  const Index count = round_up(std::ssize(ids), width);
  const Index depth = layout_->depth();
  view_ = {data_.reserve(count * depth), own_terms_.reserve(count), count, depth};
  team.for_each(count / width, static_cast<double>(count * depth),
                [&](Index panel, int) { pack_panel(panel * width, width); });
  largest_own_term_ = count > 0 ? *std::max_element(view_.own_terms, view_.own_terms + count) : 0;
  if (layout_->has_rare_columns()) rare_.assign(rows, ids);
}

template <class T>
void Panels<T>::pack_panel(Index first, Index width) {
  T* panel = data_.data() + (first * view_.depth);
  std::array<const T*, simd::padding> dense_rows{};
  if (layout_->sparse()) std::fill_n(panel, width * view_.depth, T{0});
  for (Index lane = 0; lane < width; ++lane) {
    const Index id = id_of(first + lane);
    own_terms_[first + lane] = static_cast<T>(packed_->size(id).own_term);
    if (layout_->sparse()) {
      const simd::SparseRow<T>& row = packed_->sparse(id);
      for (const auto& [slot, value] : std::span(row.begin, row.rare)) {
        panel[(slot * width) + lane] = value;
      }
    } else {
      dense_rows[lane] = packed_->dense(id);
    }
  }
  if (!layout_->sparse()) routines_->pack_panel(dense_rows.data(), view_.depth, panel);
}

/// Narrow rows want their tile in the nearest cache; wide ones want to reuse each panel.
template <class T>
Index Panels<T>::strip_length() const {
  return view_.depth * sizeof(T) <= 128 ? register_rows : tile_rows;
}

template <class T>
auto Panels<T>::measure(const PreparedRows<T>& rows, Indices ids, T* out, Index stride) const
    -> Strip {
  const simd::Measure measure = layout_->function().shape.measure;
  const Index count = std::ssize(ids);
  Strip strip{{out, count, stride}, {}, false};
  for (Index i = 0; i < count; ++i) {
    strip.own_terms[i] = static_cast<T>(rows.size(ids[i]).own_term);
    strip.cancels =
        strip.cancels || (sizeof(T) == sizeof(double) &&
                          strip.own_terms[i] + largest_own_term_ > direct_distance_limit);
  }
  if (!layout_->sparse()) {
    std::array<const T*, tile_rows> dense_rows{};
    for (Index i = 0; i < count; ++i) dense_rows[i] = rows.dense(ids[i]);
    routines_->dense_measures(measure, dense_rows.data(), view_, strip.tile);
    return strip;
  }
  std::array<simd::SparseRow<T>, tile_rows> sparse_rows{};
  for (Index i = 0; i < count; ++i) sparse_rows[i] = rows.sparse(ids[i]);
  routines_->sparse_measures(measure, sparse_rows.data(), view_, strip.tile);
  if (layout_->has_rare_columns()) {
    for (Index i = 0; i < count; ++i) {
      rare_.add_measures(measure, sparse_rows[i], out + (i * stride));
    }
  }
  return strip;
}

template <class T>
void Panels<T>::apply_curve(const PreparedRows<T>& rows, Indices ids, const Strip& strip) const {
  const simd::KernelShape& shape = layout_->function().shape;
  if (!strip.cancels) {
    routines_->apply_curve(shape, strip.own_terms.data(), view_, strip.tile);
    return;
  }
  constexpr Index piece = 4 * simd::padding;
  std::array<Index, piece> cancelled{};
  for (Index i = 0; i < strip.tile.rows; ++i) {
    T* measures = strip.tile.data + (i * strip.tile.stride);
    for (Index first = 0; first < view_.count; first += piece) {
      const Index length = std::min<Index>(piece, view_.count - first);
      std::size_t count = 0;
      for (Index j = first; j < first + length; ++j) {
        const double own = strip.own_terms[i] + own_terms_[j];
        const bool vanishes = measures[j] - own < -100 - (1e-10 * own);
        if (own > direct_distance_limit && !vanishes) cancelled[count++] = j;
      }
      routines_->apply_curve(shape, &strip.own_terms[i], {nullptr, &own_terms_[first], length, 0},
                             {measures + first, 1, strip.tile.stride});
      for (const Index j : std::span(cancelled).first(count)) {
        measures[j] = std::exp2(rows.direct_exponent(ids[i], *packed_, id_of(j)));
      }
    }
  }
}

template <class T>
void Panels<T>::values(const PreparedRows<T>& rows, Indices ids, T* out, Index stride) const {
  const Index length = strip_length();
  for (Index first = 0; first < std::ssize(ids); first += length) {
    const Indices part = slice(ids, first, length);
    apply_curve(rows, part, measure(rows, part, out + (first * stride), stride));
  }
}

template <class T>
void Panels<T>::add_sums(const PreparedRows<T>& rows, Indices ids, const double* weights,
                         double* sums, Buffer<T>& scratch) const {
  const Index length = strip_length();
  const Index stride = view_.count + routines_->lanes;
  T* tile = scratch.reserve(length * stride);
  for (Index first = 0; first < std::ssize(ids); first += length) {
    const Indices part = slice(ids, first, length);
    Strip strip = measure(rows, part, tile, stride);
    simd::KernelShape shape = layout_->function().shape;
    if (strip.cancels) {
      apply_curve(rows, part, strip);
      shape.curve = simd::Curve::identity;
    }
    routines_->sum_curve(shape, strip.own_terms.data(), view_, strip.tile, weights, sums + first);
  }
}

template class Panels<float>;
template class Panels<double>;

}  // namespace pyoptim
