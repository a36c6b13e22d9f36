// All that least squares needs to know of some rows, in a size that does not grow with them.
#pragma once

#include <vector>

#include "base/message.hpp"
#include "models/least_squares/problem.hpp"

namespace pyoptim::least_squares {

/// Of X with the targets as further columns. It comes from QR, so no condition number is squared.
struct Digest {
  Index rows = 0;  ///< that have a weight
  double weight = 0;
  double precision = 0;  ///< of the numbers in X
  /// A mean is the sum of these two, so that an offset costs no digits. Zero unless centred.
  std::vector<double> shifts;
  std::vector<double> drifts;
  /// Its Gram matrix is the weighted mean of the centred rows' outer products.
  Table factor;

  /// Makes it the digest of both sets of rows.
  void absorb(const Digest& other, const Team& team);

  static Digest read(MessageReader reader);
  void write(Message& message) const;
};

/// `weights` is empty or has one for each row. They may all be zero.
Digest digest_of(const MatrixView& matrix, const DenseView<double>& targets,
                 std::span<const double> weights, bool centre, const Team& team);

/// `columns` is the width of X. The digest decides whether there is an intercept.
LeastSquaresFit fit_digest(const Digest& digest, Index columns, const LeastSquaresOptions& options,
                           const Team& team);

}  // namespace pyoptim::least_squares
