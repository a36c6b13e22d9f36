#include "models/least_squares/design.hpp"

#include <optional>

#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "linalg/segment_sum.hpp"

namespace pyoptim::least_squares {
namespace {

template <class T>
void read_block(const DenseView<T>& view, const Design& design, Interval rows, Interval columns,
                double* __restrict out, Index stride) {
  const Index width = columns.size();
  const WeightedRows& kept = design.weighted_rows();
  const double* scales = &design.scales[columns.begin];
  const double* shifts = &design.shifts[columns.begin];
  const double* drifts = &design.drifts[columns.begin];
  const T* data = view.data + (columns.begin * view.column_stride);
  const auto centred = [&](Index j, double x) { return ((x * scales[j]) - shifts[j]) - drifts[j]; };
  if (view.column_stride == 1 && width >= 8) {
    const auto& simd = simd::routines<double>();
    const Index ahead = prefetch_distance(view, width);
    for (Index i = rows.begin; i < rows.end; ++i, out += stride) {
      map_row(simd, data + (kept.place(i) * view.row_stride), {shifts, scales, drifts, ahead},
              kept.root(i), width, out);
    }
    return;
  }
  for (Index j = 0; j < width; ++j) {
    const T* column = data + (j * view.column_stride);
    for (Index i = rows.begin; i < rows.end; ++i) {
      out[((i - rows.begin) * stride) + j] =
          centred(j, column[kept.place(i) * view.row_stride]) * kept.root(i);
    }
  }
}

template <class T, class Column>
void read_block(const CsrView<T, Column>&, const Design& design, Interval rows, Interval columns,
                double* out, Index stride) {
  Design::SparseReader reader(design);
  for (Index i = rows.begin; i < rows.end; ++i, out += stride) {
    const double root = design.weighted_rows().root(i);
    for (Index j = 0; j < columns.size(); ++j) out[j] = -root * design.drifts[columns.begin + j];
    for (const auto& [column, value] : reader.row(i)) {
      if (columns.begin <= column && column < columns.end) out[column - columns.begin] += value;
    }
  }
}

/// The columns of the table that `column_sums` makes.
enum Total : std::uint8_t { mean, magnitude, squares, stored_share, totals };

/// For each column, the weighted mean, the mean size and the sum of squares of its entries, and if
/// it is sparse, the share of the weight that its stored entries have. The drifts must be zero.
Table column_sums(const Design& design, const Team& team) {
  const double share = 1.0 / static_cast<double>(design.rows());
  const Index width = design.columns();
  const WeightedRows& kept = design.weighted_rows();
  const auto add_sparse = [&](Index begin, Index end, double* sums, const Team& inner) {
    Design::SparseReader reader(design);
    for (Index i = begin; i < end; ++i) {
      if (i % 256 == 0) inner.poll();
      const double root = kept.root(i);
      for (const auto& [column, value] : reader.row(i)) {
        double* own = sums + (totals * column);  // together, for one trip to memory
        own[mean] += root * value;
        own[magnitude] += share * std::abs(value);
        own[squares] += value * value;
        own[stored_share] += root * root;
      }
    }
  };
  const auto add_dense = [&](Index begin, Index end, double* sums, const Team& inner) {
    const auto& simd = simd::routines<double>();
    const Buffer<double> block(design.block_rows() * width);
    std::vector<double> roots(design.block_rows());
    std::vector<double> part(stored_share * width);
    for (Index first = begin; first < end; first += design.block_rows()) {
      inner.poll();
      const Interval rows{first, std::min(end, first + design.block_rows())};
      design.read(rows, {0, width}, block.data());
      for (Index i = 0; i < rows.size(); ++i) roots[i] = kept.root(first + i);
      simd.column_totals(block.data(), roots.data(), rows.size(), width, share, part.data());
      simd.add_row(part.data(), nullptr, nullptr, 1, std::ssize(part), sums);
    }
  };
  const auto sum = [&](const auto& add) {
    return sum_over_segments(design.rows(), totals * width,
                             (design.sparse() ? 4 : 1) * design.entries(), team, add);
  };
  if (!design.sparse()) return {width, totals, sum(add_dense)};
  const Point together = sum(add_sparse);
  Table found(width, totals);
  for (Index j = 0; j < width; ++j) {
    for (Index k = 0; k < totals; ++k) found(j, k) = together[(totals * j) + k];
  }
  return found;
}

}  // namespace

WeightedRows::WeightedRows(Index count, std::span<const double> given)
    : given_(given), count_(count) {
  if (given.empty()) {
    total_ = static_cast<double>(count);
    roots_ = {std::sqrt(1 / total_)};
    return;
  }
  require(std::ssize(given) == count, "There are ", given.size(), " weights for ", count, " rows.");
  unit_ = power_of_two_scale(given);
  places_.reserve(count);
  roots_.reserve(count);
  for (Index row = 0; row < count; ++row) {
    require(given[row] >= 0 && given[row] < infinity,
            "Weights must be finite and not negative; row ", row, " has ", given[row], ".");
    if (given[row] / unit_ == 0) continue;
    places_.push_back(row);
    roots_.push_back(given[row] / unit_);
  }
  count_ = std::ssize(places_);
  require(count_ > 0, "At least one row must have a weight above zero.");
  total_ = std::reduce(roots_.begin(), roots_.end());
  for (double& root : roots_) root = std::sqrt(root / total_);
}

Design::Design(const MatrixView& matrix, const WeightedRows& rows, std::vector<double> guesses)
    : scales(guesses.size(), 1.0),
      shifts(std::move(guesses)),
      drifts(scales.size()),
      spreads(scales.size()),
      matrix_(matrix),
      rows_(&rows) {}

Design::Design(const MatrixView& matrix, const WeightedRows& rows, bool centre, const Team& team)
    : Design(matrix, rows, std::vector<double>(column_count(matrix))) {
  Table raw = column_sums(*this, team);
  const bool finite =
      std::ranges::all_of(raw.column(magnitude), [](double x) { return std::isfinite(x); });
  if (!finite || this->rows() < row_count(matrix)) require_finite(matrix, team);
  require(finite, "Input X has repeated entries whose sum overflows.");
  for (Index j = 0; j < columns(); ++j) {
    if (raw(j, magnitude) > 0)
      scales[j] = 1 / power_of_two_scale(raw.column(magnitude).subspan(j, 1));
    if (!centre || (sparse() && raw(j, stored_share) <= 0.5)) continue;
    shifts[j] = raw(j, mean) * scales[j];
    shifted_columns_.push_back(j);
  }
  const bool moderate =
      std::ranges::all_of(scales, [](double scale) { return scale > 1e-100 && scale < 1e100; });
  if (moderate && shifted_columns_.empty()) {
    for (Index j = 0; j < columns(); ++j) {
      raw(j, mean) *= scales[j];
      raw(j, squares) *= scales[j] * scales[j];
    }
  } else {
    raw = column_sums(*this, team);
  }
  for (Index j = 0; j < columns(); ++j) describe(j, centre ? raw(j, mean) : 0, raw(j, squares));
  const auto is_tame = [&](Index j) { return std::abs(shifts[j]) <= 3 * spreads[j]; };
  if (sparse() && moderate && std::ranges::all_of(shifted_columns_, is_tame)) {
    stored_rows_ = std::make_shared<Rows>(matrix, team);
  }
}

void Design::describe(Index j, double drift, double square) {
  drifts[j] = drift;
  spreads[j] = std::sqrt(std::max(square - (drift * drift), 0.0));
}

bool Design::adopt(std::span<const double> means, std::span<const double> sums_of_squares,
                   const Team& team) {
  std::optional<Table> sums;
  for (Index j = 0; j < columns(); ++j) {
    const double square = sums_of_squares[j];
    if (square > 1e-100 && square < 1e100 && means[j] * means[j] <= 0.95 * square) continue;
    if (square != 0) return false;
    if (std::abs(shifts[j]) > 1e-30) continue;
    // The column is constant, unless its squares have underflowed.
    if (!sums) sums = column_sums(*this, team);
    if ((*sums)(j, magnitude) != 0) return false;
  }
  for (Index j = 0; j < columns(); ++j) {
    describe(j, means[j], sums_of_squares[j]);
    const double size = (std::abs(shifts[j] + drifts[j]) + spreads[j]) / std::sqrt(rows());
    if (size > 0) scales[j] = 1 / power_of_two_scale({&size, 1});
    for (auto* values : {&shifts, &drifts, &spreads}) (*values)[j] *= scales[j];
  }
  return true;
}

Design Design::evenly_scaled() const {
  Design even = *this;
  const double scale = std::ranges::min(scales);
  for (Index j = 0; j < columns(); ++j) {
    for (auto* values : {&even.shifts, &even.drifts, &even.spreads}) {
      (*values)[j] *= scale / scales[j];
    }
    even.scales[j] = scale;
  }
  return even;
}

double Design::entries() const { return static_cast<double>(stored_count(matrix_) + (4 * rows())); }

Index Design::block_rows() const { return std::clamp<Index>(3072 / columns() / 8, 1, 32) * 8; }

double Design::precision() const {
  const auto spacing = []<class T>(const T*) -> double { return 2 * unit_roundoff<T>; };
  return std::visit(
      [&](const auto& view) {
        if constexpr (requires { view.offsets; }) {
          return spacing(view.values);
        } else {
          return spacing(view.data);
        }
      },
      matrix_);
}

void Design::read(Interval rows, Interval columns, double* out, Index stride) const {
  std::visit([&](const auto& view) { read_block(view, *this, rows, columns, out, stride); },
             matrix_);
}

BlockSource Design::source() const {
  return [this](Interval rows, Interval columns, double* out) { read(rows, columns, out); };
}

std::span<const Element> Design::SparseReader::row(Index row) {
  const Design& design = *design_;
  const double root = design.rows_->root(row);
  const auto stored = reader_.nonzeros(design.rows_->place(row));
  const std::vector<Index>& shifted = design.shifted_columns_;
  elements_.resize(std::max(elements_.size(), stored.size() + shifted.size()));
  Element* out = elements_.data();
  auto next = stored.begin();
  const auto copy_before = [&](Index limit) {
    for (; next != stored.end() && next->column < limit; ++next) {
      *out++ = {next->column, next->value * design.scales[next->column] * root};
    }
  };
  for (const Index column : shifted) {
    copy_before(column);
    const double value = next != stored.end() && next->column == column ? (next++)->value : 0;
    *out++ = {column, ((value * design.scales[column]) - design.shifts[column]) * root};
  }
  copy_before(design.columns());
  return {elements_.data(), out};
}

}  // namespace pyoptim::least_squares
