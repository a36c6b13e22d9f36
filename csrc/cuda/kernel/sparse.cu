// Kernel values of sparse rows. A panel of columns becomes a hash table from each of its features
// to all their values, and a warp looks one row's entries up in it.
#include <bit>

#include "cuda/kernel/curves.cuh"

namespace pyoptim::cuda {
namespace {

using Key = unsigned long long;  // an entry's column plus one, so that zero is an empty slot
constexpr int lane_columns = sparse_panel / warp_size;

template <class T>
struct Panels {
  Key* keys;
  T* values;
  Index slots;  // in each panel; a power of two

  __device__ Index first_probe(Key key) const {
    return ((key * 0x9e3779b97f4a7c15U) >> 24U) & (slots - 1);
  }
  __device__ Index next_probe(Index slot) const { return (slot + 1) & (slots - 1); }
};

struct Entries {
  const SparseEntry* begin;
  const SparseEntry* end;
};

__device__ Entries entries_of(const Selection& selection, Index position) {
  const Index* offset = selection.rows.offsets + selection.ids[position];
  return {selection.rows.entries + offset[0], selection.rows.entries + offset[1]};
}

/// A warp for each column.
template <class T>
__global__ void fill_panels(Selection columns, Panels<T> panels) {
  const Index column = thread_number() / warp_size;
  if (column >= columns.count) return;
  const Index first = column / sparse_panel * panels.slots;
  const auto [begin, end] = entries_of(columns, column);
  for (const SparseEntry* entry = begin + (threadIdx.x % warp_size); entry < end;
       entry += warp_size) {
    const Key key = entry->column + 1;
    Index slot = panels.first_probe(key);
    for (Key found;
         (found = atomicCAS(panels.keys + first + slot, Key{0}, key)) != 0 && found != key;) {
      slot = panels.next_probe(slot);
    }
    panels.values[((first + slot) * sparse_panel) + (column % sparse_panel)] =
        static_cast<T>(entry->value);
  }
}

/// A warp for each row and panel.
template <class T>
__global__ void look_up(Pairing pairing, Panels<T> panels, Table<T> out) {
  const Index row = thread_number() / warp_size;
  if (row >= pairing.rows.count) return;
  const int lane = threadIdx.x % warp_size;
  const Index first = blockIdx.y * panels.slots;
  const bool products = pairing.shape.measure == simd::Measure::product;
  const Entries entries = entries_of(pairing.rows, row);
  T measures[lane_columns] = {};
  for (const SparseEntry* some = entries.begin; some < entries.end; some += warp_size) {
    const bool present = some + lane < entries.end;
    const SparseEntry entry = present ? some[lane] : SparseEntry{};
    Index slot = panels.first_probe(entry.column + 1);
    Key found = 0;
    while (present && (found = panels.keys[first + slot]) != 0 && found != entry.column + 1) {
      slot = panels.next_probe(slot);
    }
    for (unsigned hits = __ballot_sync(whole_warp, found != 0); hits != 0; hits &= hits - 1) {
      const int source = __ffs(hits) - 1;
      const T x = __shfl_sync(whole_warp, static_cast<T>(entry.value), source);
      const T* values =
          panels.values + ((first + __shfl_sync(whole_warp, slot, source)) * sparse_panel);
#pragma unroll
      for (int c = 0; c < lane_columns; ++c) {
        const T z = values[lane + (c * warp_size)];
        // The own terms take a distance as |x| + |z|, which is too much where the signs agree.
        const T overlap = (x < 0) == (z < 0) ? 2 * min(abs(x), abs(z)) : T{0};
        measures[c] = products ? fma(x, z, measures[c]) : measures[c] + overlap;
      }
    }
  }
  const double row_term = pairing.rows.rows.terms[pairing.rows.ids[row]].own;
#pragma unroll
  for (int c = 0; c < lane_columns; ++c) {
    const Index column = (Index{blockIdx.y} * sparse_panel) + lane + (c * warp_size);
    if (column >= pairing.columns.count) return;
    const double own = row_term + pairing.columns.rows.terms[pairing.columns.ids[column]].own;
    T measure = measures[c] - static_cast<T>(own);
    if (sizeof(T) == 8 && needs_direct_distance(own, measure)) {
      const Entries others = entries_of(pairing.columns, column);
      DirectExponent exponent{pairing.shape.measure};
      exponent.add_sparse(entries.begin, entries.end, others.begin, others.end);
      measure = exponent.value;
    }
    out.data[(row * out.stride) + column] = curve(pairing.shape, measure);
  }
}

}  // namespace

template <class T>
void sparse_values(Lane& lane, const Pairing& pairing, Indices panel_entries, Table<T> out,
                   Array<std::byte>& scratch) {
  constexpr Index batch_bytes = Index{1} << 28U;  // unless one panel needs more
  constexpr Index slot_bytes = sizeof(Key) + (sparse_panel * sizeof(T));
  const auto slots_for = [&](Index panel) {
    const Index features = std::min(panel_entries[panel], pairing.rows.rows.width);
    return static_cast<Index>(std::bit_ceil<std::size_t>(features + (features / 2) + 1));
  };
  for (Index panel = 0, count = 0; panel < std::ssize(panel_entries); panel += count) {
    Index slots = slots_for(panel);
    for (count = 1; panel + count < std::ssize(panel_entries); ++count) {
      const Index more = std::max(slots, slots_for(panel + count));
      if ((count + 1) * more * slot_bytes > batch_bytes) break;
      slots = more;
    }
    const Index first = panel * sparse_panel;
    const Index panel_bytes = slots * slot_bytes;
    const Selection columns = pairing.columns.part(first, count * sparse_panel);
    auto* keys = reinterpret_cast<Key*>(scratch.reserve(count * panel_bytes, lane));
    lane.zero(scratch.data(), count * panel_bytes);
    const Panels<T> panels{keys, reinterpret_cast<T*>(keys + (count * slots)), slots};
    launch(lane, grid_over(columns.count * warp_size), fill_panels<T>, columns, panels);
    Grid grid = grid_over(pairing.rows.count * warp_size);
    grid.blocks.y = count;
    launch(lane, grid, look_up<T>, Pairing{pairing.shape, pairing.rows, columns}, panels,
           Table<T>{out.data + first, out.stride});
  }
}

template void sparse_values(Lane&, const Pairing&, Indices, Table<float>, Array<std::byte>&);
template void sparse_values(Lane&, const Pairing&, Indices, Table<double>, Array<std::byte>&);

}  // namespace pyoptim::cuda
