#include "linalg/cholesky.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace pyoptim {
namespace {

/// Columns that are eliminated together, and rows in one task.
constexpr Index panel = 48;
/// Columns that are left to scalar code, and the rows of padding that whole vectors may run into.
constexpr Index strip = 8;

}  // namespace

bool Cholesky::factor(std::span<const double> matrix, Index size, const Team& team) {
  clear();
  const auto copy = [&](Index j, Index first, double* out) {
    std::ranges::copy(matrix.subspan((j * size) + first, size - first), out);
  };
  return append(size, copy, team);
}

void Cholesky::reserve(Index size) {
  if (size + strip <= stride_) return;
  // An odd number of cache lines, so that columns do not compete for the same places in the cache.
  const Index stride = round_up(size + (size_ > 0 ? size / 3 : 0), 2 * strip) + strip;
  Buffer<double> larger(stride * stride);
  for (Index j = 0; j < size_; ++j) {
    std::copy(column(j) + j, column(j) + size_, &larger[(j * stride) + j]);
  }
  lower_ = std::move(larger);
  stride_ = stride;
}

bool Cholesky::append(Index count, const ColumnSource& source, const Team& team) {
  const Index total = size_ + count;
  reserve(total);
  team.for_ranges(total, strip, static_cast<double>(count), [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      const Index first = std::max(j, size_);
      std::fill(column(j) + std::max(size_, first - panel), column(j) + first, 0.0);
      source(j, first, column(j) + first);
      std::fill_n(column(j) + total, strip, 0.0);
    }
  });
  for (Index first = 0; first < total;) {
    const Index last = std::min(first + panel, first < size_ ? size_ : total);
    if (first >= size_ && !eliminate(first, last, first, last)) return false;
    if (last < total) eliminate_below(first, last, total, team);
    first = last;
  }
  size_ = total;
  return true;
}

/// Finishes rows `begin` to `end` of the columns `first` to `last`. False at a bad pivot.
bool Cholesky::eliminate(Index first, Index last, Index begin, Index end) const {
  for (Index start = first; start < last; start += strip) {
    const Index stop = std::min(last, start + strip);
    const Index top = std::max(begin, start);
    simd_->add_outer_products({column(first) + top, stride_}, {column(first) + start, stride_},
                              start - first, -1, end - top,
                              {column(start) + top, stop - start, stride_});
    for (Index j = start; j < stop; ++j) {
      double* own = column(j);
      simd_->add_outer_products({column(start) + top, stride_}, {column(start) + j, stride_},
                                j - start, -1, end - top, {own + top, 1, stride_});
      if (j >= begin) {
        if (!(own[j] > 0)) return false;
        own[j] = std::sqrt(own[j]);
      }
      const double inverse = 1 / own[j];
      for (Index i = std::max(begin, j + 1); i < end; ++i) own[i] *= inverse;
    }
  }
  return true;
}

/// Finishes a panel's new rows below its corner, and takes it out of the columns after it.
void Cholesky::eliminate_below(Index first, Index last, Index total, const Team& team) const {
  const Index top = std::max(last, size_);
  const Index blocks = divide_up(total - top, panel);
  team.for_each(blocks, 6.0 * panel * (total - top), [&](Index task, int) {
    const Index begin = top + (task * panel);
    static_cast<void>(eliminate(first, last, begin, std::min(total, begin + panel)));
  });
  const Index old_blocks = divide_up(top - last, panel);
  const double cycles = 2.0 * (total - top) * (total + top - (2 * last));
  team.for_each(old_blocks + blocks, cycles, [&](Index task, int) {
    const bool old = task < old_blocks;
    const Index j = old ? last + (task * panel) : top + ((task - old_blocks) * panel);
    const Index begin = std::max(j, top);
    simd_->add_outer_products(
        {column(first) + begin, stride_}, {column(first) + j, stride_}, last - first, -1,
        total - begin, {column(j) + begin, std::min(panel, (old ? top : total) - j), stride_});
  });
}

Table Cholesky::lower() const {
  Table found{size_, size_};
  for (Index j = 0; j < size_; ++j) std::copy(column(j) + j, column(j) + size_, &found(j, j));
  return found;
}

void Cholesky::solve(std::span<double> b) const {
  double* x = b.data();
  for (Index first = 0; first < size_; first += strip) {
    const Index last = std::min(size_, first + strip);
    std::array<const double*, strip> tails{};
    std::array<double, strip> amounts{};
    for (Index j = first; j < last; ++j) {
      double rest = x[j];
      for (Index p = first; p < j; ++p) rest -= column(p)[j] * x[p];
      x[j] = rest * (1 / column(j)[j]);
      tails[j - first] = column(j) + last;
      amounts[j - first] = -x[j];
    }
    simd_->add_rows(tails.data(), amounts.data(), last - first, size_ - last, x + last);
  }
  for (Index last = size_; last > 0; last -= strip) {
    const Index first = std::max<Index>(0, last - strip);
    std::array<double, strip> known{};
    simd_->add_dots(x + last, column(first) + last, last - first, stride_, size_ - last,
                    known.data());
    for (Index j = last - 1; j >= first; --j) {
      double rest = x[j] - known[j - first];
      for (Index i = last - 1; i > j; --i) rest -= column(j)[i] * x[i];
      x[j] = rest * (1 / column(j)[j]);
    }
  }
}

void Cholesky::remove(Index position) {
  // The dropped column is rotated into those after it, which move up and left by one.
  std::vector<double> spill(column(position) + position, column(position) + size_);
  for (Index j = 0; j < position; ++j) {
    std::copy(column(j) + position + 1, column(j) + size_, column(j) + position);
  }
  for (Index j = position + 1; j < size_; ++j) {
    const double* from = column(j) + j;
    double* rest = &spill[j - position];
    const double length = std::sqrt((*from * *from) + (*rest * *rest));
    simd_->rotate_pair(*from / length, *rest / length, from, size_ - j, column(j - 1) + j - 1,
                       rest);
  }
  --size_;
}

}  // namespace pyoptim
