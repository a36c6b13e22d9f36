#include "linalg/rows.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include "base/buffer.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

template <class View>
concept Sparse = requires(View view) { view.offsets; };

struct SparseCopy {
  Point values;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};

  [[nodiscard]] MatrixView view(Index columns) const {
    return CsrView<double, Index>{values.data(), indices.data(), offsets.data(),
                                  std::ssize(offsets) - 1, columns};
  }
};

/// Whether each row's columns rise strictly and lie within the matrix.
template <Sparse View>
bool is_canonical(const View& view, const Team& team) {
  std::atomic<bool> canonical = true;
  const double length = static_cast<double>(view.offsets[view.rows]) / (view.rows + 1);
  team.for_ranges(view.rows, 64, length, [&](Index begin, Index end, int) {
    int faults = 0;
    for (Index row = begin; row < end; ++row) {
      const auto* columns = view.indices + view.offsets[row];
      const Index count = view.offsets[row + 1] - view.offsets[row];
      if (count == 0) continue;
      faults |= static_cast<int>(columns[0] < 0 || columns[count - 1] >= view.columns);
      for (Index k = 1; k < count; ++k) faults |= static_cast<int>(columns[k] <= columns[k - 1]);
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

template <class T>
[[gnu::always_inline]] inline void prefetch_range(const T* first, Index count) {
  constexpr Index line = 64;
  constexpr Index most = 16 * line;  // the hardware follows a longer run by itself
  const auto* bytes = reinterpret_cast<const char*>(first);
  const Index size = std::min(count * Index{sizeof(T)}, most);
  for (Index k = 0; k < size; k += line) __builtin_prefetch(bytes + k);
  __builtin_prefetch(bytes + size);
}

const double* centre_of(const Frame* frame) {
  return frame == nullptr || frame->centred.empty() ? nullptr : frame->centre.data();
}

}  // namespace

template <class T>
const simd::Routines<T>& Rows::routines(const T*) const {
  if constexpr (std::is_same_v<T, float>) {
    return *for_float_;
  } else {
    return *for_double_;
  }
}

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

double Rows::dot(Index row, const double* weights, const Frame* frame) const {
  return std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          std::array<double, 4> sums{};
          Index k = view.offsets[row];
          const Index end = view.offsets[row + 1];
          const auto term = [&](Index at) { return view.values[at] * weights[view.indices[at]]; };
          for (; k + 4 <= end; k += 4) {
            for (Index part = 0; part < 4; ++part) sums[part] += term(k + part);
          }
          for (; k < end; ++k) sums[0] += term(k);
          if (frame != nullptr) {
            for (const Index j : frame->centred) sums[1] -= frame->centre[j] * weights[j];
          }
          return (sums[0] + sums[1]) + (sums[2] + sums[3]);
        } else {
          const auto* values = view.data + (row * view.row_stride);
          return routines(values).dot_row(values, centre_of(frame), weights, columns_);
        }
      },
      view_);
}

void Rows::add(Index row, double amount, double* weights, const Frame* frame) const {
  const double* gains = frame == nullptr ? nullptr : frame->gains.data();
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const auto scatter = [&](const auto& gain) {
#pragma GCC unroll 4
            for (Index k = view.offsets[row], end = view.offsets[row + 1]; k < end; ++k) {
              const Index j = view.indices[k];
              weights[j] += amount * (view.values[k] * gain(j));
            }
          };
          if (frame == nullptr) return scatter([](Index) { return 1.0; });
          scatter([&](Index j) { return gains[j]; });
          for (const Index j : frame->centred) weights[j] -= amount * (frame->centre[j] * gains[j]);
        } else {
          const auto* values = view.data + (row * view.row_stride);
          routines(values).add_row(values, centre_of(frame), gains, amount, columns_, weights);
        }
      },
      view_);
}

void Rows::add_block(Index first, std::span<const double> amounts, double* sums) const {
  const Index count = std::ssize(amounts);
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          for (Index k = 0; k < count; ++k) {
            if (amounts[k] != 0) add(first + k, amounts[k], sums);
          }
        } else {
          std::array<decltype(view.data), block> starts{};
          for (Index k = 0; k < count; ++k) starts[k] = view.data + ((first + k) * view.row_stride);
          routines(view.data).add_rows(starts.data(), amounts.data(), count, columns_, sums);
        }
      },
      view_);
}

Point Rows::norms(const Frame& frame, const Team& team) const {
  const double* gains = frame.gains.data();
  const double* centre = centre_of(&frame);
  const auto norm = [&]<class View>(const View& view, Index row) {
    if constexpr (Sparse<View>) {
      double sum = 0;
      auto centred = frame.centred.begin();
      const auto add_absent_before = [&](Index column) {
        for (; centred != frame.centred.end() && *centred <= column; ++centred) {
          if (*centred < column) sum += centre[*centred] * gains[*centred] * centre[*centred];
        }
      };
      for (Index k = view.offsets[row]; k < view.offsets[row + 1]; ++k) {
        const Index j = view.indices[k];
        add_absent_before(j);
        const double value = view.values[k] - (centre == nullptr ? 0 : centre[j]);
        sum += value * gains[j] * value;
      }
      add_absent_before(columns_);
      return sum;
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
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          const Index count = view.offsets[row + 1] - view.offsets[row];
          prefetch_range(view.indices + view.offsets[row], count);
          prefetch_range(view.values + view.offsets[row], count);
        } else {
          prefetch_range(view.data + (row * view.row_stride), columns_);
        }
        // GCC otherwise finds this function free of effects, and drops the call.
        asm volatile("");
      },
      view_);
}

void Rows::add_moments(Index row, const double* centre, double* sums, double* squares,
                       double* counts) const {
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (Sparse<View>) {
          for (Index k = view.offsets[row]; k < view.offsets[row + 1]; ++k) {
            const Index j = view.indices[k];
            const double value = view.values[k] - centre[j];
            sums[j] += value;
            squares[j] += value * value;
            ++counts[j];
          }
        } else {
          const auto* values = view.data + (row * view.row_stride);
          routines(values).add_moments(values, centre, columns_, sums, squares);
        }
      },
      view_);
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
