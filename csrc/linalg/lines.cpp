#include "linalg/lines.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

template <class T, class Place>
struct SparseCopy {
  Buffer<T> values;
  Buffer<Place> indices;
  std::vector<Index> offsets;

  [[nodiscard]] CsrView<T, Place> view(Index length) const {
    return {values.data(), indices.data(), offsets.data(), std::ssize(offsets) - 1, length};
  }
};

/// Refuses offsets and indices out of range, and tells whether each line's indices rise strictly.
template <class T, class Place>
bool check_lines(const CsrView<T, Place>& view, const Team& team) {
  require(view.offsets[0] >= 0 && std::is_sorted(view.offsets, view.offsets + view.rows + 1),
          "The sparse matrix is malformed: its offsets are negative or fall.");
  std::atomic<bool> ordered = true;
  const double length = static_cast<double>(view.offsets[view.rows]) / (view.rows + 1);
  team.for_ranges(view.rows, 64, 2 + (length / 4), [&](Index begin, Index end, int) {
    const Index last = view.offsets[end];
    const Place* at = view.indices;
    // One loop over many lines is vectorised. Falls are then forgiven where a line begins.
    auto [within, falls] =
        simd::routines<T>().scan_columns(stored_run(view, view.offsets[begin], last), view.columns);
    require(within, "The sparse matrix is malformed: an index is out of range.");
    for (Index line = begin + 1; line < end; ++line) {
      const Index k = view.offsets[line];
      if (k > view.offsets[line - 1] && k < last) falls -= at[k] <= at[k - 1] ? 1 : 0;
    }
    if (falls != 0) ordered = false;
  });
  return ordered;
}

/// Its lines are in order, but an entry that was repeated still is.
template <class T, class Place>
SparseCopy<T, Place> turn(const CsrView<T, Place>& view, const Team& team) {
  require(view.rows <= std::numeric_limits<Place>::max(), "So many rows need 64-bit indices.");
  const Index count = view.offsets[view.rows] - view.offsets[0];
  const Index parts = std::clamp<Index>(count / (50'000 + (8 * view.columns)), 1, team.size());
  std::vector<std::vector<Index>> next(parts);
  const auto for_entries = [&](const auto& visit) {
    team.for_each(parts, 3.0 * count, [&](Index part, int) {
      next[part].resize(view.columns);
      Index* places = next[part].data();
      for (Index i = part * view.rows / parts; i < (part + 1) * view.rows / parts; ++i) {
        if (i % 1024 == 0) team.poll();
        for (Index k = view.offsets[i], end = view.offsets[i + 1]; k < end; ++k) {
          visit(i, k, places[view.indices[k]]++);
        }
      }
    });
  };
  for_entries([](Index, Index, Index) {});
  SparseCopy<T, Place> copy{Buffer<T>(count), Buffer<Place>(count),
                            std::vector<Index>(view.columns + 1)};
  Index total = 0;
  for (Index j = 0; j < view.columns; ++j) {
    for (auto& places : next) total += std::exchange(places[j], total);
    copy.offsets[j + 1] = total;
  }
  for_entries([&](Index i, Index k, Index place) {
    copy.indices[place] = static_cast<Place>(i);
    copy.values[place] = view.values[k];
  });
  return copy;
}

/// Sorts each line and adds up its repeats. The view may be of `out` itself.
template <class T, class Place>
void put_in_order(const CsrView<T, Place>& view, SparseCopy<T, Place>& out, const Team& team) {
  std::vector<Index> offsets{0};
  std::vector<std::pair<Place, T>> entries;
  for (Index line = 0, size = 0; line < view.rows; ++line) {
    if (line % 64 == 0) team.poll();
    entries.clear();
    for (Index k = view.offsets[line]; k < view.offsets[line + 1]; ++k) {
      entries.emplace_back(view.indices[k], view.values[k]);
    }
    std::ranges::sort(entries, {}, &std::pair<Place, T>::first);
    for (const auto& [place, value] : entries) {
      if (size > offsets.back() && out.indices[size - 1] == place) {
        out.values[size - 1] += value;
      } else {
        out.indices[size] = place;
        out.values[size++] = value;
      }
    }
    offsets.push_back(size);
  }
  out.offsets = std::move(offsets);
}

template <class T, class Place>
Lines lines_of(CsrView<T, Place> view, bool turned, const Team& team) {
  bool ordered = check_lines(view, team);
  if (ordered && !turned) return {view, nullptr};
  const auto copy = std::make_shared<SparseCopy<T, Place>>();
  if (turned) {
    *copy = turn(view, team);
    view = copy->view(view.rows);
    ordered = ordered || check_lines(view, team);
  }
  if (!ordered) {
    copy->values.reserve(view.offsets[view.rows]);
    copy->indices.reserve(view.offsets[view.rows]);
    put_in_order(view, *copy, team);
  }
  return {copy->view(view.columns), copy};
}

template <class T>
Lines lines_of(DenseView<T> view, bool turned, const Team& team) {
  if (turned) view = {view.data, view.columns, view.rows, view.column_stride, view.row_stride};
  if (view.columns <= 1) view.column_stride = 1;
  if (view.column_stride == 1) return {view, nullptr};
  constexpr Index band = 64;
  const Index stride = view.columns < 256 ? view.columns : round_up(view.columns, 16);
  const auto copy = std::make_shared<Buffer<T>>(stride * view.rows);
  const auto& simd = simd::routines<T>();
  const Index across = divide_up(view.columns, band);
  const auto copy_tile = [&](Index top, Index left) {
    const Index height = std::min(band, view.rows - top);
    const Index width = std::min(band, view.columns - left);
    std::array<T*, band> out{};
    for (Index i = 0; i < height; ++i) out[i] = &(*copy)[(top + i) * stride];
    const T* in = view.data + (top * view.row_stride) + (left * view.column_stride);
    if (view.row_stride == 1) {
      simd.scatter_columns({const_cast<T*>(in), width, view.column_stride}, height, out.data(),
                           left);
      return;
    }
    for (Index i = 0; i < height; ++i) {
      for (Index j = 0; j < width; ++j) {
        out[i][left + j] = in[(i * view.row_stride) + (j * view.column_stride)];
      }
    }
  };
  team.for_ranges(divide_up(view.rows, band) * across, 16,
                  2.0 * band * std::min(band, view.columns), [&](Index begin, Index end, int) {
                    for (Index tile = begin; tile < end; ++tile) {
                      copy_tile(tile / across * band, tile % across * band);
                    }
                  });
  return {DenseView<T>{copy->data(), view.rows, view.columns, stride}, copy};
}

}  // namespace

Lines lines_by_rows(const DataView& data, const Team& team) {
  return std::visit([&](const auto& view) { return lines_of(view, data.transposed, team); },
                    data.matrix);
}

Lines lines_by_columns(DataView data, const Team& team) {
  data.transposed = !data.transposed;
  return lines_by_rows(data, team);
}

}  // namespace pyoptim
