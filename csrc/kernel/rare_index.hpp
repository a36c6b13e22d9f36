// The rare columns of some sparse rows, looked up by column.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "base/errors.hpp"
#include "kernel/prepared_rows.hpp"

namespace pyoptim {

/// Two rows seldom share a rare column, so visiting the matches beats multiplying through.
template <class T>
class RareIndex {
 public:
  void assign(const PreparedRows<T>& rows, Indices ids) {
    std::size_t total = 0;
    for (const Index id : ids) total += rows.sparse(id).end - rows.sparse(id).rare;
    require(total < std::numeric_limits<std::uint32_t>::max(), "Rows have too many non-zeros.");
    const std::size_t buckets = std::bit_ceil(total + 2);
    shift_ = 64 - std::countr_zero(buckets);
    starts_.assign(buckets + 2, 0);
    postings_.resize(total);
    for (const Index id : ids) {
      for (const auto& entry : rare(rows.sparse(id))) ++starts_[bucket(entry.column) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::uint32_t lane = 0;
    for (const Index id : ids) {
      for (const auto& [column, value] : rare(rows.sparse(id))) {
        postings_[starts_[bucket(column) + 1]++] = {column, lane, value};
      }
      ++lane;
    }
  }

  /// out[j] += the rare columns' part of the measure of `row` with row j, in column order.
  void add_measures(simd::Measure measure, const simd::SparseRow<T>& row, T* out) const {
    if (measure == simd::Measure::product) {
      add_terms(row, out, [](T x, T z) { return x * z; });
    } else {
      add_terms(row, out, [](T x, T z) { return (std::abs(x) + std::abs(z)) - std::abs(x - z); });
    }
  }

 private:
  struct Posting {
    std::uint32_t column;
    std::uint32_t lane;
    T value;
  };

  static std::span<const simd::Entry<T>> rare(const simd::SparseRow<T>& row) {
    return {row.rare, row.end};
  }

  [[nodiscard]] std::size_t bucket(std::uint64_t column) const {
    return (column * 0x9e3779b97f4a7c15U) >> shift_;
  }

  template <class Term>
  void add_terms(const simd::SparseRow<T>& row, T* out, const Term& term) const {
    // Buckets are looked up in a loop of their own, without branches, so that its misses overlap.
    struct Match {
      simd::Entry<T> entry;
      std::uint32_t begin;
      std::uint32_t end;
    };
    constexpr Index batch = 64;
    std::array<Match, batch> matches;
    for (Index first = 0; first < row.end - row.rare; first += batch) {
      std::size_t count = 0;
      for (const simd::Entry<T>& entry : slice(rare(row), first, batch)) {
        const std::uint32_t* bounds = &starts_[bucket(entry.column)];
        __builtin_prefetch(postings_.data() + bounds[0]);
        matches[count] = {entry, bounds[0], bounds[1]};
        count += bounds[0] != bounds[1] ? 1 : 0;
      }
      for (const auto [entry, begin, end] : std::span(matches).first(count)) {
        for (const Posting& posting : std::span(postings_).subspan(begin, end - begin)) {
          // Another column in the same bucket counts as zero.
          const std::array<T, 2> values{0, entry.value};
          out[posting.lane] += term(values[posting.column == entry.column ? 1 : 0], posting.value);
        }
      }
    }
  }

  std::vector<std::uint32_t> starts_;
  std::vector<Posting> postings_;
  unsigned shift_ = 0;
};

}  // namespace pyoptim
