// A matrix made ready for quick products with one row at a time.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/team.hpp"
#include "linalg/lines.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/segment_sum.hpp"
#include "linalg/vectors.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

template <class View>
concept Sparse = requires(View view) { view.offsets; };

/// A change of variables. Rows are read less `centre`, and steps are multiplied by `gains`.
struct Frame {
  Point gains;                 ///< empty for ones
  Point centre;                ///< empty if no column is centred
  std::vector<Index> centred;  ///< the columns whose centre is not zero, in order
};

/// Refuses NaN, infinity and malformed rows. It copies the data only as `lines_by_rows` does.
class Rows {
 public:
  Rows(const DataView& data, const Team& team);

  /// For a view that is known to be finite and in order.
  static Rows of_sound(const MatrixView& view) { return Rows(Lines{view, nullptr}); }

  /// A copy with the columns as rows. Row i is first multiplied by `factors[i]`, if there are any.
  [[nodiscard]] Rows transposed(std::span<const double> factors, const Team& team) const;

  /// A copy of some columns, given in rising order.
  [[nodiscard]] Rows with_columns(Indices kept, const Team& team) const;

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] bool sparse() const { return sparse_; }
  /// The number of entries stored in a row.
  [[nodiscard]] Index length(Index row) const {
    return sparse_ ? offsets_[row + 1] - offsets_[row] : columns_;
  }
  /// The mean number of entries stored in a row, and at least 1.
  [[nodiscard]] Index mean_length() const { return mean_length_; }

  /// Without a frame, the centre is 0 and the gains are 1.
  [[nodiscard]] double dot(Index row, const double* weights, const Frame* frame = nullptr) const;
  /// weights += amount * gains * (row - centre)
  void add(Index row, double amount, double* weights, const Frame* frame = nullptr) const;
  /// Those two for each row of a batch. The amounts are `factor * slopes[k]`.
  void dot_each(Indices batch, const double* weights, double* out,
                const Frame* frame = nullptr) const;
  void add_each(Indices batch, const double* slopes, double factor, double* weights,
                const Frame* frame = nullptr) const;
  static constexpr Index widest_narrow = 7;

  /// For each row, the sum of gains * (row - centre)^2.
  [[nodiscard]] Point norms(const Frame& frame, const Team& team) const;

  /// Starts to bring a row into the cache. A sparse row's place should be fetched earlier still.
  void prefetch(Index row) const;
  void prefetch_place(Index row) const {
    if (sparse_) __builtin_prefetch(offsets_ + row);
  }

  /// Calls `visit(column, value)` for each stored entry, in column order.
  template <class Visit>
  void for_entries(Index row, const Visit& visit) const {
    std::visit(
        [&](const auto& view) {
          if constexpr (Sparse<decltype(view)>) {
            for (Index k = view.offsets[row], end = view.offsets[row + 1]; k < end; ++k) {
              visit(Index{view.indices[k]}, double{view.values[k]});
            }
          } else {
            const auto* values = view.data + (row * view.row_stride);
            for (Index k = 0; k < view.columns; ++k) visit(k, double{values[k]});
          }
        },
        view_);
  }

  /// out = scale * (`length` values of a dense row from column `first` on, less `centre`)
  template <class T>
  void read_dense(Index row, Index first, Index length, const double* centre, double scale,
                  T* out) const {
    if (const auto* floats = contiguous_row<float>(view_, row)) {
      map_row(routines(out), floats + first, {centre}, scale, length, out);
    } else {
      map_row(routines(out), contiguous_row<double>(view_, row) + first, {centre}, scale, length,
              out);
    }
  }

  /// Dense rows have no gaps in it, and sparse ones are in order.
  [[nodiscard]] const MatrixView& view() const { return view_; }

  /// The `width` totals that `body(begin, end, totals)` adds to over ranges of rows. The order of
  /// the additions does not depend on the number of threads.
  template <class Body>
  [[nodiscard]] Point sum_over(Index width, const Team& team, const Body& body) const {
    constexpr Index entries_between_polls = 1'000'000;
    const Index run = round_up(divide_up(entries_between_polls, mean_length_ + 10), 8);
    const auto segment = [&](Index begin, Index end, double* totals, const Team& inner) {
      for (Index first = begin; first < end; first += run) {
        if (first > begin) inner.poll();
        body(first, std::min(first + run, end), totals);
      }
    };
    return sum_over_segments(count_, width, 3.0 * count_ * (mean_length_ + 10), team, segment);
  }

  /// The data as they were given, which may be by columns; and whether the rows are a copy.
  [[nodiscard]] const DataView& given() const { return given_; }
  [[nodiscard]] bool copied() const { return storage_ != nullptr; }

  /// The loops for values of that type.
  template <class T>
  [[nodiscard]] const simd::Routines<T>& routines(const T*) const {
    if constexpr (std::is_same_v<T, float>) {
      return *for_float_;
    } else {
      return *for_double_;
    }
  }

 private:
  explicit Rows(Lines lines);

  MatrixView view_;
  DataView given_ = view_;
  /// Set if the rows are dense doubles, and so short that a call for each would cost more than its
  /// arithmetic.
  std::optional<DenseView<double>> narrow_;
  std::shared_ptr<void> storage_;
  const Index* offsets_ = nullptr;
  Index count_ = 0;
  Index columns_ = 0;
  Index mean_length_ = 1;
  bool sparse_ = false;
  const simd::Routines<float>* for_float_ = &simd::routines<float>();
  const simd::Routines<double>* for_double_ = &simd::routines<double>();
};

}  // namespace pyoptim
