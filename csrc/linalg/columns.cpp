#include "linalg/columns.hpp"

#include "base/buffer.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim {
namespace {

template <class T>
class DenseColumns final : public Columns {
 public:
  /// The rows of the view are the columns.
  DenseColumns(const DenseView<T>& view, std::shared_ptr<void> storage)
      : Columns(view.columns, view.rows, false),
        data_(view.data),
        stride_(view.row_stride),
        storage_(std::move(storage)) {}

  [[nodiscard]] Index stored(Index /*j*/) const override { return rows(); }

  [[nodiscard]] double dot(Index j, double shift, const double* other) const override {
    return simd_->dot_column(column(j), shift, other, rows());
  }

  void add(Index j, double shift, const double* gains, double amount, double* sums) const override {
    simd_->add_column(column(j), shift, gains, amount, rows(), sums);
  }

  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            double* out) const override {
    copier<double>()(column(j) + rows.begin, shift, from(gains, rows), scale, rows.size(), out);
  }

  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            float* out) const override {
    copier<float>()(column(j) + rows.begin, shift, from(gains, rows), scale, rows.size(), out);
  }

  void list(Index j, double shift, Interval rows, std::vector<Index>& places,
            std::vector<double>& values) const override {
    for (Index i = rows.begin; i < rows.end; ++i) {
      places.push_back(i);
      values.push_back(column(j)[i] - shift);
    }
  }

  [[nodiscard]] ColumnFrame frame(Index j, const RowWeights& weights) const override {
    const auto about = [&](double shift) {
      const auto [first, second] = simd_->column_powers(column(j), shift, weights.values, rows());
      const double rest = first / weights.total;
      return ColumnFrame{shift, rest, second - (first * rest)};
    };
    const ColumnFrame rough = about(column(j)[weights.heaviest]);
    const bool outlier = weights.total * rough.rest * rough.rest > 16 * rough.squares;
    const ColumnFrame found = outlier ? about(rough.mean()) : rough;
    return {found.mean(), found.rest - (found.mean() - found.shift), found.squares};
  }

 private:
  [[nodiscard]] const T* column(Index j) const { return data_ + (j * stride_); }
  static const double* from(const double* gains, Interval rows) {
    return gains == nullptr ? nullptr : gains + rows.begin;
  }

  template <class Out>
  static auto copier() {
    if constexpr (std::is_same_v<T, float>) {
      return simd::routines<Out>().copy_floats;
    } else {
      return simd::routines<Out>().copy_doubles;
    }
  }

  const simd::Routines<T>* simd_ = &simd::routines<T>();
  const T* data_;
  Index stride_;
  std::shared_ptr<void> storage_;
};

}  // namespace

RowWeights::RowWeights(std::span<const double> weights, Index rows)
    : values(weights.empty() ? nullptr : weights.data()), total(static_cast<double>(rows)) {
  if (weights.empty()) return;
  total = std::reduce(weights.begin(), weights.end());
  heaviest = std::ranges::max_element(weights) - weights.begin();
}

std::unique_ptr<Columns> columns_of(const DataView& data, const Team& team) {
  const Lines lines = lines_by_columns(data, team);
  if (is_sparse(lines.view)) return sparse_columns(lines);
  if (const auto* view = std::get_if<DenseView<float>>(&lines.view)) {
    return std::make_unique<DenseColumns<float>>(*view, lines.storage);
  }
  return std::make_unique<DenseColumns<double>>(std::get<DenseView<double>>(lines.view),
                                                lines.storage);
}

std::vector<ColumnFrame> frames_of(const Columns& columns, const RowWeights& weights,
                                   const Team& team,
                                   const std::function<void(Index, const ColumnFrame&)>& visit) {
  std::vector<ColumnFrame> frames(columns.count());
  const double each = 40 + (columns.sparse() ? columns.rows() / 100.0 : columns.rows() / 2.0);
  team.for_ranges(columns.count(), 8, each, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      frames[j] = columns.frame(j, weights);
      if (visit) visit(j, frames[j]);
    }
  });
  return frames;
}

void add_columns(const Columns& columns, Indices set, std::span<const ColumnFrame> frames,
                 std::span<const double> amounts, double* sums, const Team& team) {
  const Index rows = columns.rows();
  double cycles = 0;
  for (Index k = 0; k < std::ssize(set); ++k) {
    if (amounts[k] != 0) cycles += static_cast<double>(columns.stored(set[k]));
  }
  // Each part has sums of its own, so it must have far more work than rows.
  const auto parts = std::clamp<Index>(static_cast<Index>(cycles) / (50'000 + (6 * rows)), 1, 8);
  const Index stride = round_up(rows, 8);
  const Buffer<double> others((parts - 1) * stride);
  team.for_each(parts, cycles, [&](Index part, int) {
    double* own = part == 0 ? sums : &others[(part - 1) * stride];
    if (part > 0) std::fill_n(own, rows, 0.0);
    for (Index k = part; k < std::ssize(set); k += parts) {
      if (rows > 100'000) team.poll();
      if (amounts[k] != 0) columns.add(set[k], frames[k].shift, nullptr, amounts[k], own);
    }
  });
  for (Index part = 1; part < parts; ++part) {
    simd::routines<double>().add_row(&others[(part - 1) * stride], nullptr, nullptr, 1, rows, sums);
  }
}

}  // namespace pyoptim
