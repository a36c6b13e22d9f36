#include "solvers/newton/conjugate.hpp"

#include <utility>

#include "solvers/newton/factor.hpp"

namespace pyoptim::newton {

ConjugateStep conjugate_gradients(LossSum& sum, std::span<const double> ridge,
                                  const Point& gradient, const Preconditioner& precondition,
                                  double accuracy, Index most_products, const Monitor& monitor) {
  const Index size = std::ssize(gradient);
  ConjugateStep step{Point(size)};
  Point residual(size);
  add_scaled(-1, gradient, residual);
  Point search = residual;
  precondition(search);
  double length = dot(residual, search);
  double gain = 0;
  while (length > 0) {
    Point product = sum.hessian_times(search);
    ++step.products;
    for (Index j = 0; j < size; ++j) product[j] += ridge[j] * search[j];
    const double curvature = dot(search, product);
    if (!(curvature > 0)) return gain > 0 ? step : ConjugateStep{search, 1};
    const double amount = length / curvature;
    for (Index j = 0; j < size; ++j) {
      step.direction[j] += amount * search[j];
      residual[j] -= amount * product[j];
      product[j] = residual[j];
    }
    gain += amount * length;
    if (step.products * amount * length <= accuracy * gain) break;
    if (step.products >= most_products || monitor.out_of_time()) break;
    precondition(product);
    const double previous = std::exchange(length, dot(residual, product));
    const double kept = length / previous;
    for (Index j = 0; j < size; ++j) search[j] = product[j] + (kept * search[j]);
  }
  return step;
}

Diagonal::Diagonal(LossSum& sum, std::span<const double> given_ridge)
    : ridge(given_ridge.begin(), given_ridge.end()), inverse(sum.hessian_diagonal()) {
  require_finite_curvature(inverse);
  for (Index j = 0; j < std::ssize(inverse); ++j) {
    if (std::abs(inverse[j]) + ridge[j] < 1e-300) ridge[j] = 1;
    inverse[j] = 1 / (std::abs(inverse[j]) + ridge[j]);
  }
}

}  // namespace pyoptim::newton
