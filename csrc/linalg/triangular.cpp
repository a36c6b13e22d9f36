#include "linalg/triangular.hpp"

#include <Eigen/Householder>
#include <utility>

namespace pyoptim {
namespace {

using Vector = Eigen::Map<Eigen::VectorXd>;
using Matrix = Eigen::Map<Eigen::MatrixXd>;
using Part = Eigen::Ref<Eigen::MatrixXd>;

auto corner(const Table& upper, Index size) {
  return Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>(
      upper.values.data(), size, size, Eigen::OuterStride<>(upper.rows));
}

/// The reflections of a panel as I - V T V'. Returns T, and leaves V in the panel and R in `top`.
Eigen::MatrixXd factor_panel(Part panel, Eigen::MatrixXd& top) {
  const Index width = panel.cols();
  Eigen::MatrixXd mixing = Eigen::MatrixXd::Zero(width, width);
  top.setZero(width, width);
  for (Index k = 0; k < width; ++k) {
    Vector v(&panel(k, k), panel.rows() - k);
    const auto below = [&](Index j) { return Vector(&panel(k, j), v.size()); };
    double& factor = mixing(k, k);
    v.makeHouseholderInPlace(factor, top(k, k));
    v(0) = 1;
    for (Index j = k + 1; j < width; ++j) below(j) -= (factor * v.dot(below(j))) * v;
    for (Index j = 0; j < k; ++j) {
      top(j, k) = std::exchange(panel(j, k), 0);
      const double overlap = factor * v.dot(below(j));
      for (Index i = 0; i <= j; ++i) mixing(i, k) -= overlap * mixing(i, j);
    }
  }
  return mixing;
}

}  // namespace

void triangularise(Table& matrix, const Team& team) {
  Matrix whole(matrix.values.data(), matrix.rows, matrix.columns);
  // By panels, so that threads share the update and an interrupt is seen in time.
  constexpr Index panel_width = 24;
  for (Index start = 0; start < matrix.columns; start += panel_width) {
    team.poll();
    const Index width = std::min(panel_width, matrix.columns - start);
    const Index height = matrix.rows - start;
    Part panel = whole.block(start, start, height, width);
    Eigen::MatrixXd top;
    const Eigen::MatrixXd mixing = factor_panel(panel, top);
    const Index rest = matrix.columns - start - width;
    team.for_ranges(rest, 96, 1.0 * height * width, [&](Index begin, Index end, int) {
      Part part = whole.block(start, start + width + begin, height, end - begin);
      const Eigen::MatrixXd overlaps = panel.transpose() * part;
      const Eigen::MatrixXd amounts = mixing.transpose() * overlaps;
      part.noalias() -= panel * amounts;
    });
    panel.setZero();
    panel.topRows(width) = top;
  }
}

void solve_upper(const Table& upper, std::span<double> b) {
  if (b.empty()) return;
  corner(upper, std::ssize(b))
      .triangularView<Eigen::Upper>()
      .solveInPlace(Vector(b.data(), std::ssize(b)));
}

void solve_upper_transposed(const Table& upper, std::span<double> b) {
  if (b.empty()) return;
  corner(upper, std::ssize(b))
      .transpose()
      .triangularView<Eigen::Lower>()
      .solveInPlace(Vector(b.data(), std::ssize(b)));
}

Reflection reflection_of(std::span<const double> values) {
  Reflection made{{values.begin(), values.end()}};
  Vector v(made.vector.data(), std::ssize(values));
  const double scale = power_of_two_scale(values);
  v /= scale;
  v.makeHouseholderInPlace(made.factor, made.image);
  v(0) = 1;
  made.image *= scale;
  return made;
}

}  // namespace pyoptim
