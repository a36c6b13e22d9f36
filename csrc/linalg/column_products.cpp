#include "linalg/column_products.hpp"

#include "linalg/segment_sum.hpp"

namespace pyoptim {
namespace {

double pair_count(Index size, Index first) { return 0.5 * (size + first) * (size - first); }

double dense_cycles(Index rows, Index size, Index first) {
  return (rows + 50.0) * (size + (pair_count(size, first) / 24));
}

double sparse_cycles(Index rows, Index size, Index first, double stored) {
  const double density = stored / (static_cast<double>(rows) * size);
  const double pairs = pair_count(size, first);
  return (stored * (20 + (20.0 * (size - first) / size))) +
         (pairs * (4 + (2.0 * rows * density * density)));
}

template <class T>
Table dense_products(const ColumnChoice& choice, Index first, const RowWeights& weights,
                     const Team& team) {
  const Index size = std::ssize(choice.set);
  std::vector<double> roots(weights.values == nullptr ? 0 : choice.columns->rows());
  for (Index i = 0; i < std::ssize(roots); ++i) roots[i] = std::sqrt(weights[i]);
  // In float32, columns are first brought to length 1, so that none is out of range.
  constexpr bool scaled = std::is_same_v<T, float>;
  std::vector<double> lengths(size, 1);
  for (Index k = 0; scaled && k < size; ++k) {
    if (choice.frames[k].squares > 0) lengths[k] = std::sqrt(choice.frames[k].squares);
  }
  const auto source = [&](Interval members, Interval entries, T* out) {
    for (Index k = members.begin; k < members.end; ++k, out += entries.size()) {
      choice.columns->read(choice.set[k], choice.frames[k].shift,
                           roots.empty() ? nullptr : roots.data(), 1 / lengths[k], entries, out);
    }
  };
  Table products =
      later_products<T>(std::ssize(choice.set), choice.columns->rows(), first, source, team);
  for (Index j = first; scaled && j < size; ++j) {
    for (Index i = 0; i <= j; ++i) products(i, j - first) *= lengths[i] * lengths[j];
  }
  return products;
}

/// Some rows of the set, listed both by columns and by rows.
class SparseBlock {
 public:
  void load(const ColumnChoice& choice, Interval rows) {
    first_row_ = rows.begin;
    rows_.clear();
    values_.clear();
    column_starts_ = {0};
    for (Index k = 0; k < std::ssize(choice.set); ++k) {
      choice.columns->list(choice.set[k], choice.frames[k].shift, rows, rows_, values_);
      column_starts_.push_back(std::ssize(rows_));
    }
    row_starts_.assign(rows.size() + 1, 0);
    for (const Index row : rows_) ++row_starts_[row - first_row_ + 1];
    std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
    std::vector<Index> next = row_starts_;
    entries_.resize(rows_.size());
    ends_.resize(rows_.size());
    for (Index k = 0; k < std::ssize(choice.set); ++k) {
      for (Index at = column_starts_[k]; at < column_starts_[k + 1]; ++at) {
        ends_[at] = ++next[rows_[at] - first_row_];
        entries_[ends_[at] - 1] = {k, values_[at]};
      }
    }
  }

  /// Adds the products of member k with itself and those before it.
  void add_products(Index k, const RowWeights& weights, double* sums) const {
    for (Index at = column_starts_[k]; at < column_starts_[k + 1]; ++at) {
      const double value = weights[rows_[at]] * values_[at];
      if (value == 0) continue;
      const auto* end = entries_.data() + ends_[at];
      for (const auto* entry = &entries_[row_starts_[rows_[at] - first_row_]]; entry < end;
           ++entry) {
        sums[entry->first] += value * entry->second;
      }
    }
  }

 private:
  Index first_row_ = 0;
  std::vector<Index> column_starts_;
  std::vector<Index> rows_;
  std::vector<double> values_;
  /// For each entry by columns, the place after its own in `entries_`.
  std::vector<Index> ends_;
  std::vector<Index> row_starts_;
  std::vector<std::pair<Index, double>> entries_;
};

Table sparse_products(const ColumnChoice& choice, Index first, const RowWeights& weights,
                      double stored, const Team& team) {
  const Index rows = choice.columns->rows();
  const Index size = std::ssize(choice.set);
  const Index later = size - first;
  const double cycles = sparse_cycles(rows, size, first, stored);
  const double block_entries = 10'000 + (40.0 * size);
  const Index height = 1 + static_cast<Index>(rows * block_entries / (stored + block_entries));
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    SparseBlock block;
    for (Index row = begin; row < end; row += height) {
      block.load(choice, {row, std::min(end, row + height)});
      inner.for_ranges(later, 8, cycles * height / rows / later, [&](Index from, Index to, int) {
        for (Index k = from; k < to; ++k) block.add_products(first + k, weights, sums + (k * size));
      });
    }
  };
  const double shared = std::min(cycles, stored * 2e5 / block_entries);
  return {size, later, sum_over_segments(rows, size * later, shared, team, add)};
}

}  // namespace

double column_product_cycles(Index rows, Index size, Index first, double stored) {
  if (first == size) return 0;
  return std::min(dense_cycles(rows, size, first), sparse_cycles(rows, size, first, stored));
}

Table column_products(const ColumnChoice& choice, Index first, const RowWeights& weights,
                      bool rough, const Team& team) {
  const Index rows = choice.columns->rows();
  const Index size = std::ssize(choice.set);
  double stored = 0;
  for (const Index j : choice.set) stored += static_cast<double>(choice.columns->stored(j));
  Table products;
  if (sparse_cycles(rows, size, first, stored) < dense_cycles(rows, size, first)) {
    products = sparse_products(choice, first, weights, stored, team);
  } else {
    products =
        (rough ? dense_products<float> : dense_products<double>)(choice, first, weights, team);
  }
  for (Index j = first; j < size; ++j) {
    const double rest = weights.total * choice.frames[j].rest;
    for (Index i = 0; i <= j; ++i) products(i, j - first) -= rest * choice.frames[i].rest;
  }
  return products;
}

}  // namespace pyoptim
