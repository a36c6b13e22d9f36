// A matrix made ready for quick products with one column at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/team.hpp"
#include "linalg/gram_matrix.hpp"
#include "linalg/lines.hpp"
#include "simd/routines.hpp"

namespace pyoptim {

/// A column under some row weights. Taking out its mean is split in two: `shift` is taken from each
/// value as it is read, which loses no digits, and the `rest` is left to a correction of rank one,
/// which keeps a sparse column sparse.
struct ColumnFrame {
  double shift = 0;
  double rest = 0;
  /// The weighted sum of (value - shift - rest)^2.
  double squares = 0;

  [[nodiscard]] double mean() const { return shift + rest; }
  /// The same column with nothing taken out.
  [[nodiscard]] ColumnFrame uncentred(double total_weight) const {
    return {0, 0, squares + (total_weight * mean() * mean())};
  }
};

struct RowWeights {
  /// Empty `weights` stand for ones. They are not copied.
  RowWeights(std::span<const double> weights, Index rows);

  [[nodiscard]] double operator[](Index row) const { return values == nullptr ? 1 : values[row]; }

  const double* values;
  double total;
  Index heaviest = 0;
};

/// Gains are one for each row, or null for ones. A sparse column with a shift costs all its rows.
class Columns {
 public:
  Columns(Index rows, Index count, bool sparse) : rows_(rows), count_(count), sparse_(sparse) {}
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;
  virtual ~Columns() = default;

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] bool sparse() const { return sparse_; }
  [[nodiscard]] virtual Index stored(Index j) const = 0;

  /// (column - shift) . other
  [[nodiscard]] virtual double dot(Index j, double shift, const double* other) const = 0;
  /// sums += amount * gains * (column - shift)
  virtual void add(Index j, double shift, const double* gains, double amount,
                   double* sums) const = 0;
  /// Writes those rows of scale * gains * (column - shift).
  virtual void read(Index j, double shift, const double* gains, double scale, Interval rows,
                    double* out) const = 0;
  virtual void read(Index j, double shift, const double* gains, double scale, Interval rows,
                    float* out) const = 0;

  /// Appends the rows in which column - shift may not be zero, and its values there.
  virtual void list(Index j, double shift, Interval rows, std::vector<Index>& places,
                    std::vector<double>& values) const = 0;

  /// About the weighted mean. A constant column has exactly no squares. NaN or infinity in the
  /// column, even under a weight of zero, makes them NaN.
  [[nodiscard]] virtual ColumnFrame frame(Index j, const RowWeights& weights) const = 0;

 private:
  Index rows_;
  Index count_;
  bool sparse_;
};

/// Refuses malformed sparse data, but does not look for NaN. It copies the data, in their own
/// precision, only if they are not stored by columns or a sparse column is out of order.
std::unique_ptr<Columns> columns_of(const DataView& data, const Team& team);

/// Its sparse half.
std::unique_ptr<Columns> sparse_columns(const Lines& lines);

/// The same columns, and then one of ones.
std::unique_ptr<Columns> with_ones(std::unique_ptr<Columns> columns, const Team& team);

/// The frame of every column. `visit` is shown each while that column is still in the cache.
std::vector<ColumnFrame> frames_of(
    const Columns& columns, const RowWeights& weights, const Team& team,
    const std::function<void(Index, const ColumnFrame&)>& visit = {});

/// sums += the sum over k of amounts[k] * (column set[k] - frames[k].shift)
void add_columns(const Columns& columns, Indices set, std::span<const ColumnFrame> frames,
                 std::span<const double> amounts, double* sums, const Team& team);

}  // namespace pyoptim
