#include "linalg/rows.hpp"

#include <numeric>

#include "base/buffer.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

template <class T>
Lines copy_columns(const DenseView<T>& view, Indices kept, const Team& team) {
  const Index width = std::ssize(kept);
  const auto copy = std::make_shared<Buffer<T>>(view.rows * width);
  team.for_ranges(view.rows, 8, 3.0 * width, [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      const T* row = view.data + (i * view.row_stride);
      for (Index k = 0; k < width; ++k) (*copy)[(i * width) + k] = row[kept[k]];
    }
  });
  return {DenseView<T>{copy->data(), view.rows, width}, copy};
}

template <class T, class Column>
Lines copy_columns(const CsrView<T, Column>& view, Indices kept, const Team& team) {
  struct Storage {
    Buffer<T> values;
    Buffer<std::int32_t> indices;
    std::vector<Index> offsets;
  };
  const auto copy = std::make_shared<Storage>();
  std::vector<std::uint8_t> wanted(view.columns);
  std::vector<std::int32_t> places(view.columns);
  for (Index k = 0; k < std::ssize(kept); ++k) {
    wanted[kept[k]] = 1;
    places[kept[k]] = k;
  }
  auto& offsets = copy->offsets;
  offsets.resize(view.rows + 1);
  const double length = static_cast<double>(view.offsets[view.rows]) / view.rows;
  team.for_ranges(view.rows, 64, length, [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      Index count = 0;
      for (Index k = view.offsets[i]; k < view.offsets[i + 1]; ++k)
        count += wanted[view.indices[k]];
      offsets[i + 1] = count;
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  T* values = copy->values.reserve(offsets.back());
  std::int32_t* indices = copy->indices.reserve(offsets.back());
  team.for_ranges(view.rows, 64, 2 * length, [&](Index begin, Index end, int) {
    // Every entry is written, and only a wanted one is not overwritten, which spares a branch.
    for (Index k = view.offsets[begin], at = offsets[begin], last = offsets[end]; at < last; ++k) {
      const Index column = view.indices[k];
      values[at] = view.values[k];
      indices[at] = places[column];
      at += wanted[column];
    }
  });
  return {CsrView<T, std::int32_t>{values, indices, offsets.data(), view.rows, std::ssize(kept)},
          copy};
}

template <class T>
Lines scale_columns(const DenseView<T>& view, const std::shared_ptr<void>&,
                    std::span<const double> factors) {
  const auto copy = std::make_shared<Buffer<double>>(view.rows * view.columns);
  for (Index i = 0; i < view.rows; ++i) {
    for (Index j = 0; j < view.columns; ++j) {
      (*copy)[(i * view.columns) + j] = factors[j] * view.data[(i * view.row_stride) + j];
    }
  }
  return {DenseView<double>{copy->data(), view.rows, view.columns}, copy};
}

/// `pattern` holds the indices and offsets.
template <class T, class Column>
Lines scale_columns(const CsrView<T, Column>& view, const std::shared_ptr<void>& pattern,
                    std::span<const double> factors) {
  const auto copy =
      std::make_shared<std::pair<Point, std::shared_ptr<void>>>(view.offsets[view.rows], pattern);
  Point& values = copy->first;
  for (Index k = 0; k < std::ssize(values); ++k)
    values[k] = factors[view.indices[k]] * view.values[k];
  return {
      CsrView<double, Column>{values.data(), view.indices, view.offsets, view.rows, view.columns},
      copy};
}

}  // namespace

Rows::Rows(const DataView& data, const Team& team) : Rows(lines_by_rows(data, team)) {
  require_finite(view_, team);
  given_ = data;
}

Rows::Rows(Lines lines)
    : view_(lines.view),
      storage_(std::move(lines.storage)),
      count_(row_count(view_)),
      columns_(column_count(view_)),
      mean_length_(mean_row_length(view_)),
      sparse_(is_sparse(view_)) {
  std::visit(
      [&]<class View>(const View& held) {
        if constexpr (Sparse<View>) offsets_ = held.offsets;
        if constexpr (std::is_same_v<View, DenseView<double>>) {
          if (columns_ <= widest_narrow) narrow_ = held;
        }
      },
      view_);
}

Rows Rows::transposed(std::span<const double> factors, const Team& team) const {
  Lines turned = lines_by_columns(given_, team);
  if (!turned.storage) turned.storage = storage_;
  if (factors.empty()) return Rows(turned);
  return Rows(std::visit(
      [&](const auto& view) { return scale_columns(view, turned.storage, factors); }, turned.view));
}

Rows Rows::with_columns(Indices kept, const Team& team) const {
  return Rows(std::visit([&](const auto& view) { return copy_columns(view, kept, team); }, view_));
}

}  // namespace pyoptim
