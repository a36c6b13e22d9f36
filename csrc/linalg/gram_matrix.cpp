#include "linalg/gram_matrix.hpp"

#include <array>
#include <cstring>

#include "base/buffer.hpp"
#include "linalg/segment_sum.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace {

/// Vectors in one task. Every register tile's sides divide it.
constexpr Index group = 48;
/// Up to this many vectors are shared out by their entries, and more by groups.
constexpr Index few_vectors = 4 * group;

template <class T>
using Source = std::function<void(Interval, Interval, T*)>;

Interval members(Index task, Index begin, Index end) {
  return {begin + (task * group), std::min(end, begin + ((task + 1) * group))};
}

template <class T>
double product_cycles(Index products) {
  return static_cast<double>(products) * sizeof(T) / 100;
}

/// Some rows of an A with few columns, multiplied as the source writes them.
template <class T>
class NarrowPiece {
 public:
  NarrowPiece(Index columns, Index most_rows, const Team& team)
      : columns_(columns),
        depth_(std::min<Index>(most_rows, 128)),
        team_(&team),
        rows_((depth_ * columns) + simd_->lanes) {}

  [[nodiscard]] Index depth() const { return depth_; }

  /// Adds to the lower triangle, and to a little around it.
  void add(const Source<T>& source, Interval rows, double* sums, Index stride) const {
    constexpr Index strip = 8;
    team_->poll();
    source(rows, {0, columns_}, rows_.data());
    std::fill_n(&rows_[rows.size() * columns_], simd_->lanes, T{0});
    for (Index j = 0; j < columns_; j += strip) {
      const Index top = j / simd_->lanes * simd_->lanes;
      simd_->add_outer_products({&rows_[top], columns_}, {&rows_[j], columns_}, rows.size(), 1,
                                columns_ - top,
                                {sums + (j * stride) + top, std::min(strip, columns_ - j), stride});
    }
  }

 private:
  const simd::Routines<T>* simd_ = &simd::routines<T>();
  Index columns_;
  Index depth_;
  const Team* team_;
  Buffer<T> rows_;
};

/// Some rows of A, cut into panels of `group` columns.
template <class T>
class RowPiece {
 public:
  RowPiece(Index columns, Index most_rows, const Team& team)
      : columns_(columns),
        panels_(divide_up(columns, group)),
        depth_(std::min<Index>(most_rows, 1536 / sizeof(T))),
        team_(&team),
        packed_(panels_ * group * depth_),
        scratch_(team.size() * band * columns) {
    std::fill_n(panel(panels_ - 1), group * depth_, T{0});
  }

  [[nodiscard]] Index depth() const { return depth_; }

  /// Adds to the lower triangle, and to a little above it.
  void add(const Source<T>& source, Interval rows, double* sums, Index stride) const {
    const Index length = rows.size();
    team_->for_each(divide_up(length, band), 2.0 * columns_ * length, [&](Index task, int worker) {
      T* block = &scratch_[worker * band * columns_];
      const Index first = task * band;
      const Index count = std::min(band, length - first);
      source({rows.begin + first, rows.begin + first + count}, {0, columns_}, block);
      for (Index i = 0; i < count; ++i) pack(block + (i * columns_), first + i);
    });
    const double cycles = product_cycles<T>(columns_ * columns_ * length / 2);
    team_->for_each(panels_, cycles, [&](Index task, int) {
      const Index left = panels_ - 1 - task;  // the longest first
      const Interval down = members(left, 0, columns_);
      for (Index right = 0; right <= left; ++right) {
        const Interval across = members(right, 0, columns_);
        // On the diagonal, narrow strips leave out most of what lies above it.
        const Index strip = right == left ? 16 : group;
        for (Index j = 0; j < across.size(); j += strip) {
          simd_->add_outer_products({panel(left) + j, group}, {panel(right) + j, group}, length, 1,
                                    down.size() - j,
                                    {sums + ((across.begin + j) * stride) + down.begin + j,
                                     std::min(strip, across.size() - j), stride});
        }
      }
    });
  }

 private:
  static constexpr Index band = 32;

  [[nodiscard]] T* panel(Index number) const { return &packed_[number * group * depth_]; }

  void pack(const T* row, Index place) const {
    const Index last = panels_ - 1;
    for (Index k = 0; k < last; ++k) {
      std::memcpy(panel(k) + (place * group), row + (k * group), group * sizeof(T));
    }
    std::copy(row + (last * group), row + columns_, panel(last) + (place * group));
  }

  const simd::Routines<T>* simd_ = &simd::routines<T>();
  Index columns_;
  Index panels_;
  Index depth_;
  const Team* team_;
  Buffer<T> packed_;
  Buffer<T> scratch_;
};

template <class T>
Table sum_outer_products(Index rows, Index columns, const Source<T>& source, const Team& team) {
  if (rows == 0 || columns == 0) return {columns, columns};
  const Index stride = round_up(columns, 16);
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    const auto through = [&](const auto& piece) {
      for (Index first = begin; first < end; first += piece.depth()) {
        piece.add(source, {first, std::min(end, first + piece.depth())}, sums, stride);
      }
    };
    if (columns > few_vectors) {
      through(RowPiece<T>(columns, end - begin, inner));
    } else {
      through(NarrowPiece<T>(columns, end - begin, inner));
    }
  };
  const double cycles =
      columns > few_vectors ? 0 : product_cycles<T>((30 + (columns / 2)) * stride * rows);
  Table gram{columns, columns, sum_over_segments(rows, stride * columns, cycles, team, add)};
  for (Index j = 1; j < columns; ++j) {
    std::memmove(&gram(j, j), &gram.values[(j * stride) + j], (columns - j) * sizeof(double));
  }
  gram.values.resize(columns * columns);
  mirror_lower(gram);
  return gram;
}

/// Some entries of the rows of A, each row padded to whole vectors. The later rows are held
/// together. The earlier ones pass through a thread's own cache, a group at a time.
template <class T>
class ColumnPiece {
 public:
  /// Not a power of two, at which rows would compete for the same places in the cache.
  static constexpr Index depth = Index{63} * 64 / sizeof(T);

  ColumnPiece(Interval later, Index most_columns, const Team& team)
      : later_(later),
        room_(round_up(std::min(depth, most_columns), simd_->lanes)),
        team_(&team),
        held_(later.size() * room_),
        passing_(team.size() * std::min(group, later.begin) * room_),
        starts_(later.size()) {}

  void add(const Source<T>& source, Interval columns, double* sums) {
    const auto [first, rows] = later_;
    const Index groups = divide_up(later_.size(), group);
    team_->for_each(groups, 1.0 * later_.size() * columns.size(), [&](Index task, int) {
      load(source, members(task, first, rows), columns, &held_[task * group * room_],
           &starts_[task * group]);
    });
    const Index earlier = divide_up(first, group);
    const double cycles =
        product_cycles<T>((rows + first) * (rows - first + 20) * columns.size() / 2);
    team_->for_each(earlier + groups, cycles, [&](Index task, int worker) {
      if (task >= earlier) {
        const Index own = task - earlier;
        multiply(members(own, first, rows), &starts_[own * group], columns.size(), sums);
        return;
      }
      std::array<const T*, group> starts{};
      T* block = &passing_[worker * std::min(group, first) * room_];
      load(source, members(task, 0, first), columns, block, starts.data());
      multiply(members(task, 0, first), starts.data(), columns.size(), sums);
    });
  }

 private:
  void load(const Source<T>& source, Interval rows, Interval columns, T* block,
            const T** starts) const {
    const Index length = columns.size();
    const Index padded = round_up(length, simd_->lanes);
    source(rows, columns, block);
    for (Index i = rows.size() - 1; i >= 0; --i) {
      T* row = block + (i * padded);
      starts[i] = row;
      if (padded == length) continue;
      std::memmove(row, block + (i * length), length * sizeof(T));
      std::fill(row + length, row + padded, T{0});
    }
  }

  void multiply(Interval own, const T* const* starts, Index length, double* sums) const {
    constexpr Index strip = 12;
    const auto [first, rows] = later_;
    for (Index j = std::max(own.begin, first); j < rows; j += strip) {
      const Index end = std::min(rows, j + strip);
      simd_->add_cross_dots(starts, std::min(own.end, end) - own.begin, &starts_[j - first],
                            round_up(length, simd_->lanes),
                            {sums + ((j - first) * rows) + own.begin, end - j, rows});
    }
  }

  const simd::Routines<T>* simd_ = &simd::routines<T>();
  Interval later_;
  Index room_;
  const Team* team_;
  Buffer<T> held_;
  Buffer<T> passing_;
  std::vector<const T*> starts_;
};

/// Calls `copy(i, j)` for i < j, in squares that stay in the cache.
template <class Copy>
void for_pairs(Index size, const Copy& copy) {
  constexpr Index side = 16;
  for (Index first = 0; first < size; first += side) {
    for (Index j = first; j < size; ++j) {
      for (Index i = first; i < std::min(j, first + side); ++i) copy(i, j);
    }
  }
}

}  // namespace

Table gram_of_columns(Index rows, Index columns, const BlockSource& source, const Team& team) {
  return sum_outer_products(rows, columns, source, team);
}

Table gram_of_columns(Index rows, Index columns, const FloatBlockSource& source, const Team& team) {
  return sum_outer_products(rows, columns, source, team);
}

template <class T>
Table later_products(Index rows, Index columns, Index first, const Source<T>& source,
                     const Team& team) {
  const Index later = rows - first;
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    ColumnPiece<T> piece({first, rows}, end - begin, inner);
    for (Index start = begin; start < end; start += ColumnPiece<T>::depth) {
      piece.add(source, {start, std::min(end, start + ColumnPiece<T>::depth)}, sums);
    }
  };
  const double cycles =
      rows > few_vectors ? 0 : product_cycles<T>((15 + (later / 2)) * rows * columns);
  return {rows, later, sum_over_segments(columns, rows * later, cycles, team, add)};
}

template Table later_products(Index, Index, Index, const Source<float>&, const Team&);
template Table later_products(Index, Index, Index, const Source<double>&, const Team&);

Table gram_of_rows(Index rows, Index columns, const BlockSource& source, const Team& team) {
  Table gram = later_products(rows, columns, 0, source, team);
  mirror_upper(gram);
  return gram;
}

void mirror_upper(Table& square) {
  for_pairs(square.columns, [&](Index i, Index j) { square(j, i) = square(i, j); });
}

void mirror_lower(Table& square) {
  for_pairs(square.columns, [&](Index i, Index j) { square(i, j) = square(j, i); });
}

}  // namespace pyoptim
