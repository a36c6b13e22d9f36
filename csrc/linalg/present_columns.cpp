#include "linalg/present_columns.hpp"

#include <bit>
#include <cstring>

namespace pyoptim {
namespace {

/// Packs 32 bytes that are each 0 or 1. The product gathers eight of them in its top byte.
std::uint32_t bits_of(const std::uint8_t* marks) {
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint64_t, 4> words{};
  std::memcpy(words.data(), marks, sizeof(words));
  std::uint64_t bits = 0;
  for (unsigned k = 0; k < 4; ++k) bits |= (words[k] * 0x0102040810204080U) >> 56U << (8 * k);
  return static_cast<std::uint32_t>(bits);
}

/// Fills in each group's `before`, and returns the present columns.
std::vector<Index> number_groups(std::span<simd::ColumnGroup> groups) {
  constexpr Index burst = 4;
  Index count = 0;
  for (simd::ColumnGroup& group : groups) {
    group.before = static_cast<std::int32_t>(count);
    count += std::popcount(group.present);
  }
  std::vector<Index> columns(count + burst);
  for (Index k = 0; k < std::ssize(groups); ++k) {
    // Bursts spare a mispredicted branch for each group. The next group overwrites any excess.
    Index* next = &columns[groups[k].before];
    std::uint64_t bits = groups[k].present;
    do {
      for (Index i = 0; i < burst; ++i, bits &= bits - 1)
        *next++ = (32 * k) + std::countr_zero(bits | (std::uint64_t{1} << 32U));
    } while (bits != 0);
  }
  columns.resize(count);
  return columns;
}

}  // namespace

bool is_thinly_filled(const MatrixView& matrix) {
  const Index stored = stored_count(matrix);
  return is_sparse(matrix) && column_count(matrix) > narrowest_thin + (stored / 2) &&
         stored < std::numeric_limits<std::int32_t>::max();
}

PresentColumns::PresentColumns(const Rows& all, const Team& team, Indices also)
    : width_(all.columns()), rows_(Rows::of_sound(renumber(all, also, team))) {}

MatrixView PresentColumns::renumber(const Rows& all, Indices also, const Team& team) {
  // A byte for each column is marked without a read, on which a common column would wait.
  constexpr Index group = 32;
  std::vector<std::uint8_t> seen(round_up(width_, group));
  seen[0] = 1;
  for (const Index j : also) seen[j] = 1;
  for (Index row = 0; row < all.count(); ++row) {
    if (row % 1024 == 0) team.poll();
    all.for_entries(row, [marks = seen.data()](Index j, double) { marks[j] = 1; });
  }
  // A bit for each stays in the cache.
  std::vector<simd::ColumnGroup> groups(std::ssize(seen) / group);
  for (Index first = 0; first < width_; first += group) {
    groups[first / group] = {bits_of(&seen[first]), 0};
  }
  columns_ = number_groups(groups);
  std::int32_t* places = indices_.reserve(stored_count(all.view()) + 1);
  const auto renumbered = [&]<class View>(const View& view) -> MatrixView {
    if constexpr (Sparse<View>) {
      const Index first = view.offsets[0];
      team.for_ranges(view.offsets[view.rows] - first, 16, 4, [&](Index begin, Index end, int) {
        all.routines(view.values)
            .renumber_columns(stored_run(view, first + begin, first + end), groups.data(),
                              places + first + begin);
      });
      using Value = std::remove_cvref_t<decltype(*view.values)>;
      return CsrView<Value, std::int32_t>{view.values, places, view.offsets, view.rows,
                                          std::ssize(columns_)};
    }
    return view;
  };
  return std::visit(renumbered, all.view());
}

Point PresentColumns::narrowed(std::span<const double> wide) const {
  Point narrow;
  for (Index first = 0; first < std::ssize(wide); first += width_) {
    for (const Index j : columns_) narrow.push_back(wide[first + j]);
  }
  return narrow;
}

Point PresentColumns::widened(std::span<const double> narrow) const {
  Point wide;
  grow_with_zeros(wide, std::ssize(narrow) / std::ssize(columns_) * width_);
  const double* next = narrow.data();
  for (Index first = 0; first < std::ssize(wide); first += width_) {
    for (const Index j : columns_) wide[first + j] = *next++;
  }
  return wide;
}

}  // namespace pyoptim
