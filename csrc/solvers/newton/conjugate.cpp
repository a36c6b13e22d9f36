#include "solvers/newton/conjugate.hpp"

#include "linalg/segment_sum.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::newton {

namespace {

/// The sum of `term(j)`, which may also write to entry j of any vector.
template <class Term>
double sweep(Index size, const Team& team, const Term& term) {
  constexpr Index lanes = 4;
  const auto add = [&](Index begin, Index end, double* sums, const Team&) {
    double own[lanes] = {};
    Index j = begin;
    for (; j + lanes <= end; j += lanes) {
      for (Index k = 0; k < lanes; ++k) own[k] += term(j + k);
    }
    for (; j < end; ++j) own[0] += term(j);
    *sums = (own[0] + own[1]) + (own[2] + own[3]);
  };
  return sum_over_segments(size, 1, 3.0 * size, team, add)[0];
}

}  // namespace

ConjugateStep conjugate_gradients(LossSum& sum, const Diagonal& diagonal, const Point& gradient,
                                  double accuracy, Index most_products, const Setting& setting) {
  const Index size = std::ssize(gradient);
  const Team& team = *setting.team;
  const Point& inverse = diagonal.inverse;
  ConjugateStep step{Point(size)};
  Point residual(size);
  Point search(size);
  double length = sweep(size, team, [&](Index j) {
    residual[j] = -gradient[j];
    search[j] = inverse[j] * residual[j];
    return residual[j] * search[j];
  });
  double gain = 0;
  while (length > 0) {
    Point product = sum.hessian_times(search);
    ++step.products;
    const double curvature = sweep(size, team, [&](Index j) {
      product[j] += diagonal.ridge[j] * search[j];
      return search[j] * product[j];
    });
    if (!(curvature > 0)) return gain > 0 ? step : ConjugateStep{search, 1};
    const double amount = length / curvature;
    const double previous = length;
    length = sweep(size, team, [&](Index j) {
      step.direction[j] += amount * search[j];
      residual[j] -= amount * product[j];
      return residual[j] * inverse[j] * residual[j];
    });
    gain += amount * previous;
    if (step.products * amount * previous <= accuracy * gain) break;
    if (step.products >= most_products || setting.monitor->out_of_time()) break;
    const double kept = length / previous;
    sweep(size, team,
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
