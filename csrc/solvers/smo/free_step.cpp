#include "solvers/smo/free_step.hpp"

#include <array>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/vectors.hpp"

namespace pyoptim::smo {
namespace {

/// Minimises over the free variables F, where the objective is smooth. The direction d solves
///   (K_FF + rho E E' + ridge) d = gains - E multipliers,   E'd = 0,
/// where E has a column of ones for each side. Where K_FF is singular, the small ridge makes d
/// follow the flat direction until a variable meets its bound.
template <class T>
class FreeSet {
 public:
  FreeSet(Block<T>& block, const Geometry& geometry) : block_(&block), geometry_(geometry) {
    for (Index position = 0; position < block.size(); ++position) {
      if (geometry.is_free(block.variables[position])) free_.push_back(position);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(free_); }

  bool factor(double ridge, const Team& team) {
    double rho = 0;
    for (const Index p : free_) rho += std::abs(block_->row(p)[p]) / static_cast<double>(size());
    if (rho == 0) rho = 1;
    std::vector<double> matrix(size() * size());
    for (Index j = 0; j < size(); ++j) {
      const T* row = block_->row(free_[j]);
      for (Index i = j; i < size(); ++i) {
        matrix[(j * size()) + i] = row[free_[i]] + (side(i) == side(j) ? rho : 0);
      }
      matrix[(j * size()) + j] *= 1 + ridge;
    }
    least_curvature_ = ridge * rho / 64;
    return cholesky_.factor(matrix, size(), team);
  }

  /// True if a bound cut the step short.
  bool step() {
    std::vector<double> gains(size());
    for (Index i = 0; i < size(); ++i) gains[i] = geometry_.gain(variable(i));
    remove_means(gains);
    const std::vector<double> d = direction(gains);
    std::vector<double> image(block_->size());  // K d, on the whole block
    for (Index j = 0; j < size(); ++j) {
      const T* row = block_->row(free_[j]);
      for (Index p = 0; p < block_->size(); ++p) image[p] += d[j] * row[p];
    }
    double curvature = 0;
    for (Index i = 0; i < size(); ++i) curvature += d[i] * image[free_[i]];
    const double whole = dot(gains, d) / std::max(curvature, least_curvature_ * dot(d, d));
    if (!(whole > 0) || !std::isfinite(whole)) return false;

    double length = whole;
    for (Index i = 0; i < size(); ++i) {
      if (d[i] != 0) length = std::min(length, (limit(i, d[i]) - variable(i).value) / d[i]);
    }
    for (Index p = 0; p < block_->size(); ++p) block_->variables[p].residual -= length * image[p];
    for (Index i = size() - 1; i >= 0; --i) {
      variable(i).value = moved(variable(i).value, length * d[i], limit(i, d[i]));
      if (geometry_.is_free(variable(i))) continue;
      cholesky_.remove(i);
      free_.erase(free_.begin() + i);
    }
    return length < whole && size() < std::ssize(d);
  }

 private:
  [[nodiscard]] Variable& variable(Index i) const { return block_->variables[free_[i]]; }
  [[nodiscard]] int side(Index i) const { return geometry_.up_side(variable(i)); }
  [[nodiscard]] double limit(Index i, double direction) const {
    return direction > 0 ? geometry_.up_limit(variable(i)) : geometry_.down_limit(variable(i));
  }

  void remove_means(std::vector<double>& x) const {
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (Index i = 0; i < size(); ++i) {
      sums[side(i)] += x[i];
      counts[side(i)] += 1;
    }
    for (Index i = 0; i < size(); ++i) x[i] -= sums[side(i)] / counts[side(i)];
  }

  /// Solves with the factor, then takes out each constraint in turn, in the factor's own metric.
  [[nodiscard]] std::vector<double> direction(std::vector<double> d) const {
    cholesky_.solve(d);
    std::vector<double> earlier_ones;
    std::vector<double> earlier;
    for (int constraint = 0; constraint < geometry_.sides(); ++constraint) {
      std::vector<double> ones(size());
      for (Index i = 0; i < size(); ++i) ones[i] = side(i) == constraint ? 1 : 0;
      if (dot(ones, ones) == 0) continue;
      std::vector<double> response = ones;
      cholesky_.solve(response);
      if (!earlier.empty()) cancel(response, earlier_ones, earlier);
      cancel(d, ones, response);
      earlier_ones = std::move(ones);
      earlier = std::move(response);
    }
    remove_means(d);  // what rounding left over
    return d;
  }

  /// Subtracts the multiple of `response` that leaves x . ones = 0.
  static void cancel(std::vector<double>& x, const std::vector<double>& ones,
                     const std::vector<double>& response) {
    add_scaled(-dot(ones, x) / dot(ones, response), response, x);
  }

  Block<T>* block_;
  Geometry geometry_;
  std::vector<Index> free_;
  Cholesky cholesky_;
  double least_curvature_ = 0;
};

}  // namespace

double free_step_cycles(Index free) {
  const auto size = static_cast<double>(free);
  return (size * size * ((size / 10) + 8)) + 4000;
}

template <class T>
double step_free_variables(Block<T>& block, const Geometry& geometry, const Team& team) {
  FreeSet<T> free(block, geometry);
  if (free.size() < 2) return 0;
  double cycles = 0;
  // Rounding leaves a singular matrix slightly indefinite. A kernel that truly is gets no step.
  double ridge = 4 * unit_roundoff<T> * std::sqrt(static_cast<double>(free.size()));
  for (int attempt = 0;; ++attempt, ridge *= 32) {
    cycles += free_step_cycles(free.size());
    if (free.factor(ridge, team)) break;
    if (attempt == 2) return cycles;
  }
  do {
    team.poll();
    cycles += static_cast<double>(free.size() * ((2 * free.size()) + block.size()));
  } while (free.step() && free.size() >= 2);
  return cycles;
}

template double step_free_variables(Block<float>&, const Geometry&, const Team&);
template double step_free_variables(Block<double>&, const Geometry&, const Team&);

}  // namespace pyoptim::smo
