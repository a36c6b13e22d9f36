#include "linalg/row_outputs.hpp"

#include <array>

#include "linalg/typed_rows.hpp"

namespace pyoptim {
namespace {

template <class T>
void multiply_one(const Rows& rows, const DenseView<T>& view, Indices members, Index count,
                  const double* weights, double* out) {
  std::array<const T*, RowOutputs::longest_batch + simd::rows_ahead> starts;  // NOLINT(*-init)
  for (Index k = 0; k < count + simd::rows_ahead; ++k) {
    starts[k] = view.data + (members[std::min(k, std::ssize(members) - 1)] * view.row_stride);
  }
  rows.routines(view.data).dot_rows(starts.data(), count, weights, view.columns, out);
}

template <Sparse View>
void multiply_one(const Rows&, const View& view, Indices members, Index count,
                  const double* weights, double* out) {
  with_next(view.offsets[view.rows], [&]<Next Following>() {
    for (Index k = 0; k < count; ++k) {
      const Index begin = view.offsets[members[k]];
      const Index length = view.offsets[members[k] + 1] - begin;
      out[k] = sparse_dot<Following>(view.values + begin, view.indices + begin, length, weights);
    }
  });
}

template <class T>
void add_one(const Rows& rows, const DenseView<T>& view, Indices members, const double* slopes,
             double* sums) {
  std::array<const T*, RowOutputs::longest_batch> starts;  // NOLINT(*-init)
  std::array<double, RowOutputs::longest_batch> amounts;   // NOLINT(*-init)
  Index kept = 0;
  for (Index k = 0; k < std::ssize(members); ++k) {
    starts[kept] = view.data + (members[k] * view.row_stride);
    amounts[kept] = slopes[k];
    kept += static_cast<Index>(slopes[k] != 0);
  }
  rows.routines(view.data).add_rows(starts.data(), amounts.data(), kept, view.columns, sums);
}

template <Sparse View>
void add_one(const Rows& rows, const View& view, Indices members, const double* slopes,
             double* sums) {
  TypedRows(rows, view).add_each(members, slopes, 1, sums, nullptr);
}

}  // namespace

void group_by_length(const Rows& rows, std::span<Index> members) {
  constexpr Index run = 512;
  constexpr Index longest = 63;
  if (!rows.sparse() || rows.mean_length() > longest / 2) return;
  for (Index first = 0; first < std::ssize(members); first += run) {
    const auto part = slice(members, first, run);
    const std::vector<Index> before(part.begin(), part.end());
    std::array<Index, longest + 2> places{};
    for (const Index row : before) ++places[std::min(rows.length(row), longest) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const Index row : before) part[places[std::min(rows.length(row), longest)]++] = row;
  }
}

RowOutputs::RowOutputs(const Rows& rows, Index outputs)
    : rows_(&rows),
      simd_(&rows.routines(static_cast<const double*>(nullptr))),
      layout_{outputs, round_up(outputs, slack)},
      batch_size_(std::clamp<Index>(round_up((outputs > 1 ? 32768 : 4096) / rows.mean_length(), 8),
                                    16, longest_batch)),
      padded_(outputs > 1 ? batch_size_ * layout_.padded : 0),
      starts_(outputs > 1 ? batch_size_ : 0) {}

const double* const* RowOutputs::widened(Indices members) {
  const Index columns = rows_->columns();
  const auto* doubles = std::get_if<DenseView<double>>(&rows_->view());
  for (Index k = 0; k < std::ssize(members); ++k) {
    if (doubles != nullptr) {
      starts_[k] = doubles->data + (members[k] * doubles->row_stride);
      continue;
    }
    double* copy = copies_.reserve(batch_size_ * columns) + (k * columns);
    std::fill_n(copy, columns, 0.0);
    rows_->add(members[k], 1, copy);
    starts_[k] = copy;
  }
  return starts_.data();
}

void RowOutputs::multiply(Indices members, Index count, const double* weights, double* out) {
  const auto [outputs, stride] = layout_;
  std::visit(
      [&]<class View>(const View& view) {
        if (layout_.outputs == 1) {
          multiply_one(*rows_, view, members, count, weights, out);
        } else if constexpr (Sparse<View>) {
          for (Index k = 0; k < count; ++k) {
            rows_->routines(view.values)
                .sparse_outputs(stored_row(view, members[k]), layout_.outputs, weights,
                                &padded_[k * layout_.padded]);
          }
        } else {
          std::ranges::fill(padded_, 0.0);
          simd_->dense_outputs(widened(members.first(count)), count, view.columns, layout_, weights,
                               padded_.data());
        }
      },
      rows_->view());
  for (Index k = 0; outputs > 1 && k < count; ++k) {
    std::copy_n(&padded_[k * stride], outputs, out + (k * outputs));
  }
}

void RowOutputs::multiply_where(Indices members, Index count, const double* wanted,
                                const double* weights, double* out) {
  if (wanted == nullptr || std::count(wanted, wanted + count, 0) < count / 4) {
    multiply(members, count, weights, out);
    return;
  }
  std::array<Index, longest_batch> chosen;  // NOLINT(*-init)
  Index kept = 0;
  for (Index k = 0; k < count; ++k) {
    chosen[kept] = members[k];
    kept += static_cast<Index>(wanted[k] != 0);
  }
  if (kept > 0) multiply(std::span(chosen).first(kept), kept, weights, out);
  for (Index k = count - 1; k >= 0; --k) out[k] = wanted[k] != 0 ? out[--kept] : 0;
}

void RowOutputs::add(Indices members, const double* slopes, double* sums) {
  const auto [outputs, stride] = layout_;
  const Index count = std::ssize(members);
  std::ranges::fill(padded_, 0.0);
  for (Index k = 0; outputs > 1 && k < count; ++k) {
    std::copy_n(slopes + (k * outputs), outputs, &padded_[k * stride]);
  }
  std::visit(
      [&]<class View>(const View& view) {
        if (layout_.outputs == 1) {
          add_one(*rows_, view, members, slopes, sums);
        } else if constexpr (Sparse<View>) {
          for (Index k = 0; k < count; ++k) {
            rows_->routines(view.values)
                .add_sparse_outputs(stored_row(view, members[k]), layout_.outputs,
                                    &padded_[k * layout_.padded], sums);
          }
        } else {
          simd_->add_dense_outputs(widened(members), count, view.columns, layout_, padded_.data(),
                                   sums);
        }
      },
      rows_->view());
}

ColumnOutputs::ColumnOutputs(const Rows& rows, Index outputs, const Team& team)
    : columns_(rows.transposed({}, team)),
      layout_{outputs, round_up(outputs, RowOutputs::slack)},
      slopes_(rows.count() * layout_.padded) {
  std::fill_n(slopes_.data(), rows.count() * layout_.padded, 0.0);
}

void ColumnOutputs::hold(Indices members, const double* slopes) {
  for (const Index row : members) {
    std::copy_n(slopes, layout_.outputs, &slopes_[row * layout_.padded]);
    slopes += layout_.outputs;
  }
}

void ColumnOutputs::write(double* sums, const Team& team) const {
  const double cycles = 20 + (0.2 * columns_.mean_length() * layout_.padded);
  team.for_ranges(columns_.count(), 8, cycles, [&](Index begin, Index end, int) {
    Point own(layout_.padded);
    std::visit(
        [&]<class View>(const View& view) {
          if constexpr (Sparse<View>) {
            const auto product = columns_.routines(view.values).sparse_outputs;
            for (Index j = begin; j < end; ++j) {
              // The padding may spill into the next columns, if those are this task's.
              double* out = sums + (j * layout_.outputs);
              const bool fits = (end - j) * layout_.outputs >= layout_.padded;
              product(stored_row(view, j), layout_.padded, slopes_.data(), fits ? out : own.data());
              if (!fits) std::copy_n(own.begin(), layout_.outputs, out);
            }
          }
        },
        columns_.view());
  });
}

}  // namespace pyoptim
