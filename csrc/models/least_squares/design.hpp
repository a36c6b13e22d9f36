// The caller's matrix as the solvers see it: scaled, centred and weighted as it is read.
#pragma once

#include <vector>

#include "linalg/gram_matrix.hpp"
#include "linalg/rows.hpp"

namespace pyoptim::least_squares {

/// The rows whose weight is not zero, numbered from 0. Without weights it stores nothing for each.
class WeightedRows {
 public:
  WeightedRows(Index count, std::span<const double> given);

  [[nodiscard]] Index count() const { return count_; }
  /// In the caller's matrix.
  [[nodiscard]] Index place(Index row) const { return places_.empty() ? row : places_[row]; }
  /// The caller's, divided by unit().
  [[nodiscard]] double weight(Index row) const {
    return given_.empty() ? 1 : given_[place(row)] / unit_;
  }
  /// sqrt(weight / total)
  [[nodiscard]] double root(Index row) const { return roots_[given_.empty() ? 0 : row]; }
  /// A power of two.
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] double total() const { return total_; }

 private:
  std::span<const double> given_;
  Index count_;
  double unit_ = 1;
  double total_ = 0;
  std::vector<Index> places_;
  std::vector<double> roots_;
};

/// Entry (i, j) is root_i * ((x_ij * scale_j - shift_j) - drift_j). Scales are powers of two that
/// keep squares in range. The mean comes in two parts, so that an offset costs no digits.
class Design {
 public:
  /// Refuses NaN and infinity. `rows` must outlive it.
  Design(const MatrixView& matrix, const WeightedRows& rows, bool centre, const Team& team);

  /// Unchecked and unscaled, about guesses at the means. It must then `adopt` its own sums.
  Design(const MatrixView& matrix, const WeightedRows& rows, std::vector<double> guesses);
  /// False if the guesses prove far from the means, or the squares have left their range.
  bool adopt(std::span<const double> means, std::span<const double> sums_of_squares,
             const Team& team);

  /// The same with one scale for all columns, which keeps the lengths of solutions in proportion.
  [[nodiscard]] Design evenly_scaled() const;

  [[nodiscard]] Index rows() const { return rows_->count(); }
  [[nodiscard]] Index columns() const { return std::ssize(scales); }
  [[nodiscard]] const MatrixView& matrix() const { return matrix_; }
  [[nodiscard]] const WeightedRows& weighted_rows() const { return *rows_; }
  [[nodiscard]] bool sparse() const { return is_sparse(matrix_); }
  /// What one pass reads.
  [[nodiscard]] double entries() const;
  /// How many whole rows to read at once.
  [[nodiscard]] Index block_rows() const;
  /// The relative spacing of the numbers in the caller's matrix.
  [[nodiscard]] double precision() const;

  /// As for a BlockSource.
  void read(Interval rows, Interval columns, double* out) const {
    read(rows, columns, out, columns.size());
  }
  void read(Interval rows, Interval columns, double* out, Index stride) const;
  [[nodiscard]] BlockSource source() const;

  /// Reads sparse rows with the drift left in, which keeps them sparse.
  class SparseReader {
   public:
    explicit SparseReader(const Design& design) : design_(&design), reader_(design.matrix_) {}
    /// In column order. It lasts until the next call.
    std::span<const Element> row(Index row);

   private:
    const Design* design_;
    RowReader reader_;
    std::vector<Element> elements_;
  };

  /// Set for sparse rows that lose nothing when read as they are stored, with their scales and
  /// means applied to the sums.
  [[nodiscard]] const Rows* stored_rows() const { return stored_rows_.get(); }

  std::vector<double> scales;
  /// Zero for a column that is mostly zeros, whose mean is then less than its spread.
  std::vector<double> shifts;
  std::vector<double> drifts;
  /// The length of each column.
  std::vector<double> spreads;

 private:
  void describe(Index j, double drift, double square);

  MatrixView matrix_;
  const WeightedRows* rows_;
  std::vector<Index> shifted_columns_;
  std::shared_ptr<const Rows> stored_rows_;
};

}  // namespace pyoptim::least_squares
