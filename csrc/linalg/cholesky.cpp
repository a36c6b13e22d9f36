#include "linalg/cholesky.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace pyoptim {

using Strided = Eigen::OuterStride<>;

bool Cholesky::factor(std::vector<double> matrix, Index size, const Team& team) {
  lower_ = std::move(matrix);
  size_ = stride_ = size;
  Eigen::Map<Eigen::MatrixXd> whole(lower_.data(), size, size);
  // By panels, so that an interrupt is seen in time.
  constexpr Index panel = 96;
  for (Index start = 0; start < size; start += panel) {
    team.poll();
    const Index width = std::min(panel, size - start);
    const Index rest = size - start - width;
    Eigen::Ref<Eigen::MatrixXd> corner = whole.block(start, start, width, width);
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(corner);
    if (in_place.info() != Eigen::Success) return false;
    if (rest == 0) break;
    auto below = whole.block(start + width, start, rest, width);
    in_place.matrixU().solveInPlace<Eigen::OnTheRight>(below);
    whole.bottomRightCorner(rest, rest).selfadjointView<Eigen::Lower>().rankUpdate(below, -1);
  }
  return true;
}

void Cholesky::solve(std::span<double> b) const {
  const Eigen::Map<const Eigen::MatrixXd, 0, Strided> factor(lower_.data(), size_, size_,
                                                             Strided(stride_));
  Eigen::Map<Eigen::VectorXd> x(b.data(), size_);
  factor.triangularView<Eigen::Lower>().solveInPlace(x);
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
}

void Cholesky::remove(Index position) {
  const auto column = [&](Index j) { return lower_.data() + (j * stride_); };
  // The dropped column is rotated into those after it, which move up and left by one.
  std::vector<double> spill(column(position), column(position) + size_);
  for (Index j = 0; j < position; ++j) {
    std::copy(column(j) + position + 1, column(j) + size_, column(j) + position);
  }
  for (Index j = position + 1; j < size_; ++j) {
    const double* from = column(j);
    double* to = column(j - 1);
    const double length = std::hypot(from[j], spill[j]);
    const double cosine = from[j] / length;
    const double sine = spill[j] / length;
    for (Index i = j; i < size_; ++i) {
      to[i - 1] = (cosine * from[i]) + (sine * spill[i]);
      spill[i] = (cosine * spill[i]) - (sine * from[i]);
    }
  }
  --size_;
}

}  // namespace pyoptim
