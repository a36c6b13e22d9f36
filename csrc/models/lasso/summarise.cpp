// Reads rows into their summary.
#include "linalg/column_products.hpp"
#include "linalg/row_reader.hpp"
#include "models/lasso/row_summary.hpp"

namespace pyoptim::lasso {
namespace {

/// The rows of [X Y 1] that have weight, less a guess at the means, times their weights' roots.
template <class T>
class ShiftedRows {
 public:
  ShiftedRows(const DenseView<T>& view, std::span<const double> targets,
              std::span<const double> weights)
      : x_(view),
        y_{targets.data(), view.rows, std::ssize(targets) / view.rows, 1, view.rows},
        count_(view.rows) {
    if (!weights.empty()) list_rows(weights);
    guess_means(RowWeights(weights, view.rows));
  }

  [[nodiscard]] const std::vector<double>& shifts() const { return shifts_; }

  [[nodiscard]] Table products(const Team& team) const {
    const Index width = std::ssize(shifts_) + 1;
    if (x_.column_stride == 1 && x_.columns >= 16) {
      const auto by_rows = [&](Interval rows, Interval /*all*/, double* out) {
        for (Index k = rows.begin; k < rows.end; ++k, out += width) write_row(k, out);
      };
      return gram_of_columns(count_, width, by_rows, team);
    }
    const auto by_columns = [&](Interval columns, Interval rows, double* out) {
      for (Index j = columns.begin; j < columns.end; ++j, out += rows.size()) {
        write_column(j, rows, out);
      }
    };
    return gram_of_rows(width, count_, by_columns, team);
  }

 private:
  [[nodiscard]] Index row(Index k) const { return listed_.empty() ? first_ + k : listed_[k]; }
  [[nodiscard]] double value(Index i, Index j) const {
    if (j >= x_.columns) return y_.data[i + ((j - x_.columns) * y_.rows)];
    return x_.data[(i * x_.row_stride) + (j * x_.column_stride)];
  }

  void list_rows(std::span<const double> weights) {
    const auto has_weight = [](double weight) { return weight > 0; };
    first_ = std::ranges::find_if(weights, has_weight) - weights.begin();
    count_ = std::ranges::count_if(weights, has_weight);
    const auto run = weights.subspan(first_, count_);
    if (std::ranges::all_of(run, [](double weight) { return weight == 1; })) return;
    const bool consecutive = std::ranges::all_of(run, has_weight);
    roots_.reserve(count_);
    for (Index i = first_; i < std::ssize(weights); ++i) {
      if (weights[i] == 0) continue;
      roots_.push_back(std::sqrt(weights[i]));
      if (!consecutive) listed_.push_back(i);
    }
  }

  /// From a few rows, in such a way that the guess for a constant column is exact.
  void guess_means(const RowWeights& weights) {
    const Index samples = std::min<Index>(count_, 16);
    shifts_.resize(x_.columns + y_.columns);
    for (Index j = 0; j < std::ssize(shifts_); ++j) {
      const double base = value(weights.heaviest, j);
      double total = weights[weights.heaviest];
      double sum = 0;
      for (Index sample = 0; sample < samples; ++sample) {
        const Index i = row(sample * count_ / samples);
        sum += weights[i] * (value(i, j) - base);
        total += weights[i];
      }
      shifts_[j] = base + (sum / total);
    }
  }

  void write_row(Index k, double* out) const {
    const Index i = row(k);
    const double root = roots_.empty() ? 1 : roots_[k];
    map_row(*simd_, x_.data + (i * x_.row_stride), {.shifts = shifts_.data(), .ahead = ahead_},
            root, x_.columns, out);
    const Index ones = std::ssize(shifts_);
    for (Index j = x_.columns; j < ones; ++j) out[j] = (value(i, j) - shifts_[j]) * root;
    out[ones] = root;
  }

  void write_column(Index j, Interval rows, double* out) const {
    if (j < x_.columns) {
      write_shifted(x_.data + (j * x_.column_stride), x_.row_stride, shifts_[j], rows, out);
    } else if (j < std::ssize(shifts_)) {
      write_shifted(y_.data + ((j - x_.columns) * y_.rows), 1, shifts_[j], rows, out);
    } else {
      std::fill_n(out, rows.size(), 1.0);
    }
    if (roots_.empty()) return;
    for (Index k = 0; k < rows.size(); ++k) out[k] *= roots_[rows.begin + k];
  }

  template <class In>
  void write_shifted(const In* in, Index stride, double shift, Interval rows, double* out) const {
    if (stride == 1 && listed_.empty()) {
      in += first_ + rows.begin;
      for (Index k = 0; k < rows.size(); ++k) out[k] = in[k] - shift;
    } else {
      for (Index k = 0; k < rows.size(); ++k) out[k] = in[row(rows.begin + k) * stride] - shift;
    }
  }

  const simd::Routines<double>* simd_ = &simd::routines<double>();
  DenseView<T> x_;
  Index ahead_ = prefetch_distance(x_, x_.columns);
  DenseView<double> y_;
  Index first_ = 0;
  Index count_;
  std::vector<Index> listed_;  // empty if the rows are consecutive
  std::vector<double> roots_;  // empty for ones
  std::vector<double> shifts_;
};

template <class T>
RowSummary summarise_view(DenseView<T> view, bool transposed, std::span<const double> targets,
                          std::span<const double> weights, const Team& team) {
  if (transposed) view = {view.data, view.columns, view.rows, view.column_stride, view.row_stride};
  const ShiftedRows<T> rows(view, targets, weights);
  const Table raw = rows.products(team);
  const Index ones = raw.columns - 1;
  RowSummary summary{view.columns, raw(ones, ones), rows.shifts(), {ones, ones}};
  const std::span<const double> sums = raw.column(ones);
  const double share = 1 / summary.weight;
  for (Index j = 0; j < ones; ++j) {
    summary.means[j] += sums[j] * share;
    for (Index i = 0; i < ones; ++i)
      summary.products(i, j) = raw(i, j) - (sums[i] * sums[j] * share);
  }
  return summary;
}

}  // namespace

RowSummary summarise_dense(const DataView& matrix, std::span<const double> targets,
                           std::span<const double> weights, const Team& team) {
  if (const auto* view = std::get_if<DenseView<float>>(&matrix.matrix)) {
    return summarise_view(*view, matrix.transposed, targets, weights, team);
  }
  return summarise_view(std::get<DenseView<double>>(matrix.matrix), matrix.transposed, targets,
                        weights, team);
}

RowSummary summarise(const Columns& columns, const Columns& targets,
                     std::span<const double> weights, const Team& team) {
  const RowWeights rows(weights, columns.rows());
  const Index features = columns.count();
  const Index size = features + targets.count();
  const std::vector<ColumnFrame> frames = frames_of(columns, rows, team);
  const std::vector<ColumnFrame> target_frames = frames_of(targets, rows, team);
  const Table inner =
      column_products({&columns, index_range(0, features), frames}, 0, rows, false, team);
  RowSummary summary{features, rows.total, std::vector<double>(size), {size, size}};
  std::vector<double> centred(columns.rows());
  for (Index j = 0; j < size; ++j) {
    const ColumnFrame& own = j < features ? frames[j] : target_frames[j - features];
    summary.means[j] = own.mean();
    summary.products(j, j) = own.squares;
    if (j < features) {
      std::ranges::copy(inner.column(j).first(j), summary.products.column(j).begin());
      continue;
    }
    targets.read(j - features, own.shift, rows.values, 1, {0, columns.rows()}, centred.data());
    team.for_ranges(j, 1, static_cast<double>(columns.stored(0)), [&](Index begin, Index end, int) {
      for (Index i = begin; i < end; ++i) {
        const ColumnFrame& other = i < features ? frames[i] : target_frames[i - features];
        const double sum = i < features ? columns.dot(i, other.shift, centred.data())
                                        : targets.dot(i - features, other.shift, centred.data());
        summary.products(i, j) = sum - (rows.total * own.rest * other.rest);
      }
    });
  }
  mirror_upper(summary.products);
  return summary;
}

}  // namespace pyoptim::lasso
