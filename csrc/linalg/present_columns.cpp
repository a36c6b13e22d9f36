#include "linalg/present_columns.hpp"

#include <bit>

namespace pyoptim {

bool is_thinly_filled(const MatrixView& matrix) {
  const Index stored = stored_count(matrix);
  return is_sparse(matrix) && column_count(matrix) > narrowest_thin + (stored / 2) &&
         stored < std::numeric_limits<std::int32_t>::max();
}

PresentColumns::PresentColumns(const Rows& all, const Team& team, Indices also)
    : width_(all.columns()), rows_(Rows::of_sound(renumber(all, also, team))) {}

MatrixView PresentColumns::renumber(const Rows& all, Indices also, const Team& team) {
  // A bit for each column, and a count for each word of them, stay in the cache.
  std::vector<std::uint64_t> seen(divide_up(width_, 64));
  const auto note = [&](Index j) { seen[j >> 6] |= std::uint64_t{1} << (j & 63); };
  note(0);
  std::ranges::for_each(also, note);
  for (Index row = 0; row < all.count(); ++row) {
    if (row % 1024 == 0) team.poll();
    all.for_entries(row, [&](Index j, double) { note(j); });
  }
  std::vector<std::int32_t> before(seen.size());
  for (Index word = 0; word < std::ssize(seen); ++word) {
    before[word] = static_cast<std::int32_t>(columns_.size());
    for (auto bits = seen[word]; bits != 0; bits &= bits - 1) {
      columns_.push_back((64 * word) + std::countr_zero(bits));
    }
  }
  std::int32_t* places = indices_.reserve(stored_count(all.view()) + 1);
  const auto renumbered = [&]<class View>(const View& view) -> MatrixView {
    if constexpr (Sparse<View>) {
      const Index first = view.offsets[0];
      team.for_ranges(view.offsets[view.rows] - first, 16, 10, [&](Index begin, Index end, int) {
        for (Index k = first + begin; k < first + end; ++k) {
          const Index j = view.indices[k];
          places[k] =
              before[j >> 6] + std::popcount(seen[j >> 6] & ((std::uint64_t{1} << (j & 63)) - 1));
        }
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
