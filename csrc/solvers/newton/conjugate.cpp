#include "solvers/newton/conjugate.hpp"

#include "linalg/segment_sum.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::newton {

ConjugateStep conjugate_gradients(LossSum& sum, const Diagonal& diagonal, const Point& gradient,
                                  double accuracy, Index most_products, const Setting& setting) {
  const Index size = std::ssize(gradient);
  const Team& team = *setting.team;
  const Point& inverse = diagonal.inverse;
  ConjugateStep step{Point(size)};
  Point residual(size);
  Point search(size);
  double length = sum_terms(size, team, [&](Index j) {
    residual[j] = -gradient[j];
    search[j] = inverse[j] * residual[j];
    return residual[j] * search[j];
  });
  double gain = 0;
  while (length > 0) {
    Point product = sum.hessian_times(search);
    ++step.products;
    const double curvature = sum_terms(size, team, [&](Index j) {
      product[j] += diagonal.ridge[j] * search[j];
      return search[j] * product[j];
    });
    if (!(curvature > 0)) return gain > 0 ? step : ConjugateStep{search, 1};
    const double amount = length / curvature;
    const double previous = length;
    length = sum_terms(size, team, [&](Index j) {
      step.direction[j] += amount * search[j];
      residual[j] -= amount * product[j];
      return residual[j] * inverse[j] * residual[j];
    });
    gain += amount * previous;
    if (step.products * amount * previous <= accuracy * gain) break;
    if (step.products >= most_products || setting.monitor->out_of_time()) break;
    const double kept = length / previous;
    sum_terms(size, team,
              [&](Index j) { return search[j] = (inverse[j] * residual[j]) + (kept * search[j]); });
  }
  return step;
}

Diagonal::Diagonal(LossSum& sum, std::span<const double> given_ridge)
    : ridge(given_ridge.begin(), given_ridge.end()), inverse(sum.hessian_diagonal()) {
  require_finite_curvature(inverse);
  const Index outputs = sum.shape().outputs;
  for (Index first = 0; first < std::ssize(inverse); first += outputs) {
    const double mean = std::abs(std::reduce(&inverse[first], &inverse[first] + outputs)) / outputs;
    if (mean + ridge[first] < 1e-300) std::fill_n(&ridge[first], outputs, 1.0);
    std::fill_n(&inverse[first], outputs, 1 / (mean + ridge[first]));
  }
}

}  // namespace pyoptim::newton
