// Batches of rows against a linear model with one output or several.
#pragma once

#include "base/buffer.hpp"
#include "linalg/rows.hpp"

namespace pyoptim {

/// Puts short sparse rows of one length next to each other, within runs that stay in the cache. The
/// processor then foresees where each loop over a row ends, which halves its cost.
void group_by_length(const Rows& rows, std::span<Index> members);

/// The rows that are `wanted`, in the order that is quickest to read.
template <class Wanted>
std::vector<Index> members_of(const Rows& rows, const Wanted& wanted) {
  std::vector<Index> members(rows.count());
  Index count = 0;
  for (Index row = 0; row < rows.count(); ++row) {
    members[count] = row;
    count += static_cast<Index>(wanted(row));
  }
  members.resize(count);
  group_by_length(rows, members);
  return members;
}

/// Weights are stored by column, with the outputs of one column together, and must be followed by
/// `slack` more finite values. A batch's values are stored by row in the same way.
/// One thread uses it at a time.
class RowOutputs {
 public:
  static constexpr Index slack = 8;
  static constexpr Index longest_batch = 128;

  RowOutputs(const Rows& rows, Index outputs);

  /// As many rows as stay in a near cache from `multiply` to `add`.
  [[nodiscard]] Index batch_size() const { return batch_size_; }

  /// out = X weights, for the first `count` of `members`. Those after them are prefetched.
  void multiply(Indices members, Index count, const double* weights, double* out);
  /// The same, but it may write 0 for a row whose entry of `wanted` is 0. That may be null.
  void multiply_where(Indices members, Index count, const double* wanted, const double* weights,
                      double* out);
  /// sums += X' slopes
  void add(Indices members, const double* slopes, double* sums);

 private:
  const double* const* widened(Indices members);

  const Rows* rows_;
  const simd::Routines<double>* simd_;
  simd::OutputLayout layout_;
  Index batch_size_;
  Point padded_;
  Buffer<double> copies_;
  std::vector<const double*> starts_;
};

/// X' slopes for sparse rows and several outputs, from a copy by columns. Where there are many
/// columns, gathering each one's sums beats scattering every row, and threads share no sums.
class ColumnOutputs {
 public:
  ColumnOutputs(const Rows& rows, Index outputs, const Team& team);

  /// Keeps a batch's slopes. Rows that it is never given have none. Threads may call it at once.
  void hold(Indices members, const double* slopes);
  /// Writes the sums for the slopes that it holds.
  void write(double* sums, const Team& team) const;

 private:
  Rows columns_;
  simd::OutputLayout layout_;
  Buffer<double> slopes_;
};

}  // namespace pyoptim
