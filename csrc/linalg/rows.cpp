#include "linalg/rows.hpp"

#include <atomic>
#include <numeric>

#include "base/buffer.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

struct SparseCopy {
  Point values;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};

  [[nodiscard]] MatrixView view(Index columns) const {
    return CsrView<double, Index>{
        values.data(), indices.data(), offsets.data(), std::ssize(offsets) - 1, columns,
    };
  }
};

/// Whether each row's columns rise strictly and lie within the matrix.
template <Sparse View>
bool is_canonical(const View& view, const Team& team) {
  std::atomic<bool> canonical = true;
  const double length = static_cast<double>(view.offsets[view.rows]) / (view.rows + 1);
  team.for_ranges(view.rows, 64, length, [&](Index begin, Index end, int) {
    unsigned faults = 0;
    for (Index row = begin; row < end; ++row) {
      const auto* columns = view.indices + view.offsets[row];
      const Index count = view.offsets[row + 1] - view.offsets[row];
      if (count == 0) continue;
      faults |= static_cast<unsigned>(columns[0] < 0 || columns[count - 1] >= view.columns);
      for (Index k = 1; k < count; ++k)
        faults |= static_cast<unsigned>(columns[k] <= columns[k - 1]);
    }
    if (faults != 0) canonical = false;
  });
  return canonical;
}

std::shared_ptr<SparseCopy> canonical_copy(const MatrixView& matrix, const Team& team) {
  auto copy = std::make_shared<SparseCopy>();
  RowReader reader(matrix);
  for (Index row = 0; row < row_count(matrix); ++row) {
    if (row % 256 == 0) team.poll();
    for (const auto& [column, value] : reader.nonzeros(row)) {
      copy->indices.push_back(column);
      copy->values.push_back(value);
    }
    copy->offsets.push_back(std::ssize(copy->values));
  }
  return copy;
}

/// The view's elements by rows, with column j multiplied by `factors[j]` if there are any.
template <class Out, class T>
std::shared_ptr<Buffer<Out>> packed_copy(const DenseView<T>& view, std::span<const double> factors,
                                         const Team& team) {
  constexpr Index band = 16;  // rows copied together, which share cache lines if stored by columns
  auto copy = std::make_shared<Buffer<Out>>(view.rows * view.columns);
  Out* out = copy->data();
  team.for_ranges(view.rows, band, 2.0 * view.columns, [&](Index begin, Index end, int) {
    for (Index first = begin; first < end; first += band) {
      for (Index j = 0; j < view.columns; ++j) {
        const double factor = factors.empty() ? 1 : factors[j];
        for (Index i = first; i < std::min(first + band, end); ++i) {
          const T value = view.data[(i * view.row_stride) + (j * view.column_stride)];
          out[(i * view.columns) + j] = static_cast<Out>(factor * value);
        }
      }
    }
  });
  return copy;
}

struct Copy {
  MatrixView view;
  std::shared_ptr<void> storage;
};

template <class T>
Copy copy_columns(const DenseView<T>& view, Indices kept, const Team& team) {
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
Copy copy_columns(const CsrView<T, Column>& view, Indices kept, const Team& team) {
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

}  // namespace

Rows::Rows(const MatrixView& matrix, const Team& team) {
  adopt(matrix, nullptr);
  if (sparse_) require_finite(matrix, team);  // this checks the offsets too
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          if (is_canonical(view, team)) return;
          const auto copy = canonical_copy(matrix, team);
          adopt(copy->view(columns_), copy);
        } else if (view.column_stride != 1) {
          const auto copy = packed_copy<std::remove_cvref_t<decltype(*view.data)>>(view, {}, team);
          adopt(View{copy->data(), count_, columns_}, copy);
        }
      },
      matrix);
  if (!sparse_) require_finite(view_, team);
}

void Rows::adopt(const MatrixView& view, std::shared_ptr<void> storage) {
  view_ = view;
  storage_ = std::move(storage);
  count_ = row_count(view);
  columns_ = column_count(view);
  sparse_ = is_sparse(view);
  mean_length_ = std::max<Index>(stored_count(view) / std::max<Index>(count_, 1), 1);
  std::visit(
      [&]<class View>(const View& held) {
        if constexpr (Sparse<View>) offsets_ = held.offsets;
        if constexpr (std::is_same_v<View, DenseView<double>>) {
          if (columns_ <= widest_narrow) narrow_ = held;
        }
      },
      view);
}

Rows Rows::transposed(std::span<const double> factors, const Team& team) const {
  Rows turned;
  if (!sparse_) {
    std::visit(
        [&]<class View>(const View& view) {
          if constexpr (!Sparse<View>) {
            const auto copy = packed_copy<double>(
                View{view.data, columns_, count_, 1, view.row_stride}, factors, team);
            turned.adopt(DenseView<double>{copy->data(), columns_, count_}, copy);
          }
        },
        view_);
    return turned;
  }
  const auto copy = std::make_shared<SparseCopy>();
  copy->offsets.resize(columns_ + 1);
  const auto for_all = [&](const auto& visit) {
    for (Index row = 0; row < count_; ++row) {
      if (row % 256 == 0) team.poll();
      for_entries(row, [&](Index column, double value) { visit(row, column, value); });
    }
  };
  for_all([&](Index, Index column, double) { ++copy->offsets[column + 1]; });
  std::partial_sum(copy->offsets.begin(), copy->offsets.end(), copy->offsets.begin());
  copy->values.resize(copy->offsets.back());
  copy->indices.resize(copy->offsets.back());
  std::vector<Index> next = copy->offsets;
  for_all([&](Index row, Index column, double value) {
    copy->indices[next[column]] = row;
    copy->values[next[column]++] = factors.empty() ? value : factors[row] * value;
  });
  turned.adopt(copy->view(count_), copy);
  return turned;
}

Rows Rows::with_columns(Indices kept, const Team& team) const {
  Rows narrower;
  std::visit(
      [&](const auto& view) {
        const auto [copy, storage] = copy_columns(view, kept, team);
        narrower.adopt(copy, storage);
      },
      view_);
  return narrower;
}

Point Rows::sum_over(Index width, const Team& team,
                     const std::function<void(Index, Index, double*)>& body) const {
  constexpr Index most_parts = 64;
  constexpr Index least_work = 50'000;
  constexpr Index work_between_polls = 1'000'000;
  const Index row_work = mean_length_ + 10;
  // Each part has totals of its own, so it must have far more work than totals.
  const Index parts =
      std::clamp<Index>(count_ * row_work / std::max(least_work, 8 * width), 1, most_parts);
  const Index length = round_up(divide_up(count_, parts), block);
  const Index run = round_up(divide_up(work_between_polls, row_work), block);
  const Index stride = parts == 1 ? width : round_up(width, 8) + 8;  // no shared cache lines
  Point totals(parts * stride);
  team.for_each(parts, static_cast<double>(count_ * row_work), [&](Index part, int) {
    const Index end = std::min(count_, (part + 1) * length);
    for (Index begin = part * length; begin < end; begin += run) {
      if (begin > part * length) team.poll();
      body(begin, std::min(begin + run, end), totals.data() + (part * stride));
    }
  });
  for (Index part = 1; part < parts; ++part) {
    for (Index k = 0; k < width; ++k) totals[k] += totals[(part * stride) + k];
  }
  totals.resize(width);
  return totals;
}

}  // namespace pyoptim
