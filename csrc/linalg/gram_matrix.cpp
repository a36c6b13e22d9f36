#include "linalg/gram_matrix.hpp"

#include <array>

#include "base/buffer.hpp"
#include "linalg/segment_sum.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace {

/// Entries of each vector in one piece: a panel of them stays in the nearest cache.
constexpr Index depth = 240;
/// Vectors in one task. Every panel width and strip height divides it.
constexpr Index group = 96;

/// Writes `entries` of `vectors`, one vector after another. `scratch` has room for as much.
using PieceSource =
    std::function<void(Interval vectors, Interval entries, double* out, double* scratch)>;

/// A piece of every vector, both plain and packed.
class Piece {
 public:
  Piece(Index count, const Team& team)
      : size_(count),
        groups_(divide_up(count, group)),
        team_(&team),
        plain_(groups_ * group * depth),
        packed_(groups_ * group * depth),
        scratch_(team.size() * group * depth) {}

  void load(const PieceSource& source, Interval entries) {
    length_ = entries.size();
    team_->for_each(groups_, 4.0 * size_ * length_, [&](Index task, int worker) {
      const Interval vectors = members(task);
      source(vectors, entries, &plain_[vectors.begin * length_], scratch(worker));
      const auto starts = starts_of(vectors);
      for (Index j = 0; j < vectors.size(); j += simd_->dense_width) {
        simd_->pack_panel(&starts[j], length_, &packed_[(vectors.begin + j) * length_]);
      }
    });
  }

  /// Adds to the lower triangle, and to a little above it.
  void add_products(double* gram) const {
    team_->for_each(groups_, 0.1 * size_ * size_ * length_, [&](Index task, int worker) {
      const Interval vectors = members(task);
      const auto starts = starts_of(vectors);
      const Index width = simd_->dense_width;
      double* products = scratch(worker);
      for (Index first = vectors.begin; first < size_; first += width) {
        const Index wanted = std::min(vectors.end, first + width) - vectors.begin;
        simd_->dense_measures(simd::Measure::product, starts.data(),
                              {&packed_[first * length_], nullptr, width, length_},
                              {products, wanted, width});
        const Index filled = std::min(width, size_ - first);
        for (Index j = 0; j < wanted; ++j) {
          double* sums = gram + ((vectors.begin + j) * size_) + first;
          for (Index i = 0; i < filled; ++i) sums[i] += products[(j * width) + i];
        }
      }
    });
  }

 private:
  [[nodiscard]] Interval members(Index task) const {
    return {task * group, std::min(size_, (task + 1) * group)};
  }

  [[nodiscard]] double* scratch(int worker) const { return &scratch_[worker * group * depth]; }

  /// The last vector repeats, to fill its panel.
  [[nodiscard]] std::array<const double*, group> starts_of(Interval vectors) const {
    std::array<const double*, group> starts{};
    for (Index j = 0; j < group; ++j) {
      starts[j] = &plain_[std::min(vectors.begin + j, vectors.end - 1) * length_];
    }
    return starts;
  }

  const simd::Routines<double>* simd_ = &simd::routines<double>();
  Index size_;
  Index groups_;
  Index length_ = 0;
  const Team* team_;
  Buffer<double> plain_;
  Buffer<double> packed_;
  Buffer<double> scratch_;
};

Table gram_of_vectors(Index size, Index length, const PieceSource& source, const Team& team) {
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    Piece piece(size, inner);
    for (Index first = begin; first < end; first += depth) {
      piece.load(source, {first, std::min(end, first + depth)});
      piece.add_products(sums);
    }
  };
  // Few vectors are shared out by their entries, and many by groups.
  const double cycles = size > 4 * group ? 0 : (4 + (0.05 * size)) * size * length;
  Table gram{size, size, sum_over_segments(length, size * size, cycles, team, add)};
  mirror_lower(gram);
  return gram;
}

}  // namespace

Table gram_of_columns(Index rows, Index columns, const BlockSource& source, const Team& team) {
  const auto& simd = simd::routines<double>();
  const auto transposed = [&](Interval vectors, Interval entries, double* out, double* scratch) {
    source(entries, vectors, scratch);
    std::array<double*, group> starts{};
    for (Index j = 0; j < vectors.size(); ++j) starts[j] = out + (j * entries.size());
    simd.scatter_columns({scratch, entries.size(), vectors.size()}, vectors.size(), starts.data(),
                         0);
  };
  return gram_of_vectors(columns, rows, transposed, team);
}

Table gram_of_rows(Index rows, Index columns, const BlockSource& source, const Team& team) {
  const auto direct = [&](Interval vectors, Interval entries, double* out, double*) {
    source(vectors, entries, out);
  };
  return gram_of_vectors(rows, columns, direct, team);
}

void mirror_lower(Table& square) {
  for (Index j = 0; j < square.columns; ++j) {
    for (Index i = 0; i < j; ++i) square(i, j) = square(j, i);
  }
}

}  // namespace pyoptim
