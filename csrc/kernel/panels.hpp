// Kernel tiles: some rows packed once, against which any others are streamed.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernel/prepared_rows.hpp"
#include "kernel/rare_index.hpp"

namespace pyoptim {

/// The most rows that a dense tile holds in registers.
inline constexpr Index register_rows = 12;

/// Rows to stream at a time: whole register tiles, and whole vectors once transposed.
inline constexpr Index tile_rows = 96;

/// Rows to pack at a time, so that a tile stays near the core.
inline Index tile_columns(const Layout& layout) { return layout.has_rare_columns() ? 2048 : 512; }

/// A kernel value has the same bits wherever it falls in a tile, and whichever row is packed.
template <class T>
class Panels {
 public:
  Panels(const Layout& layout, const simd::Routines<T>& routines)
      : layout_(&layout), routines_(&routines) {}

  /// `rows` must stay as it is while the panels are used.
  void pack(const PreparedRows<T>& rows, Indices ids, const Team& team);

  /// The packed rows, with the padding that fills the last panel.
  [[nodiscard]] Index padded_count() const { return view_.count; }

  /// out[i * stride + j] = K(rows[ids[i]], packed row j), for j < padded_count()
  void values(const PreparedRows<T>& rows, Indices ids, T* out, Index stride) const;

  /// sums[i] += sum over j < padded_count() of weights[j] * K(rows[ids[i]], packed row j)
  void add_sums(const PreparedRows<T>& rows, Indices ids, const double* weights, double* sums,
                Buffer<T>& scratch) const;

 private:
  struct Strip;

  /// The padding repeats the last row.
  [[nodiscard]] Index id_of(Index lane) const { return ids_[std::min(lane, std::ssize(ids_) - 1)]; }
  [[nodiscard]] Index strip_length() const;
  void pack_panel(Index first, Index width);
  Strip measure(const PreparedRows<T>& rows, Indices ids, T* out, Index stride) const;
  void apply_curve(const PreparedRows<T>& rows, Indices ids, const Strip& strip) const;

  const Layout* layout_;
  const simd::Routines<T>* routines_;
  const PreparedRows<T>* packed_ = nullptr;
  std::vector<Index> ids_;
  Buffer<T> data_;
  Buffer<T> own_terms_;
  T largest_own_term_ = 0;
  RareIndex<T> rare_;
  simd::PanelView<T> view_{};
};

}  // namespace pyoptim
