#include "models/svm/sigmoid.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace pyoptim::svm {
namespace {

struct Point {
  double value;
  double goal;
  double weight;
};

/// The cross-entropy, with its gradient and Hessian in (slope, offset).
struct Likelihood {
  double loss = 0;
  std::array<double, 2> gradient{};
  std::array<double, 3> hessian{};
};

Likelihood evaluate(const std::vector<Point>& points, const Sigmoid& sigmoid) {
  Likelihood at;
  for (const auto& [value, goal, weight] : points) {
    const double z = (sigmoid.slope * value) + sigmoid.offset;
    const double small = std::exp(-std::abs(z));
    const double probability = (z > 0 ? small : 1) / (1 + small);
    const double pull = weight * (goal - probability);
    const double curvature = weight * probability * (1 - probability);
    at.loss += weight * (std::max(z, 0.0) + std::log(1 + small) - ((1 - goal) * z));
    at.gradient[0] += pull * value;
    at.gradient[1] += pull;
    at.hessian[0] += curvature * value * value;
    at.hessian[1] += curvature * value;
    at.hessian[2] += curvature;
  }
  return at;
}

Sigmoid newton(const std::vector<Point>& points, Sigmoid sigmoid) {
  Likelihood at = evaluate(points, sigmoid);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const auto& [g, h] = std::pair(at.gradient, at.hessian);
    const double determinant = (h[0] * h[2]) - (h[1] * h[1]);
    const double slope_step = ((h[1] * g[1]) - (h[2] * g[0])) / determinant;
    const double offset_step = ((h[1] * g[0]) - (h[0] * g[1])) / determinant;
    const double promised = -((g[0] * slope_step) + (g[1] * offset_step));
    if (!(promised > 0) || !std::isfinite(promised)) break;
    // So near the minimum, a whole step needs no check, and leaves about the square of this.
    if (promised < 1e-7 * at.loss)
      return {sigmoid.slope + slope_step, sigmoid.offset + offset_step};
    for (double length = 1;; length /= 2) {
      if (length < 1e-9) return sigmoid;
      const Sigmoid next{sigmoid.slope + (length * slope_step),
                         sigmoid.offset + (length * offset_step)};
      const Likelihood there = evaluate(points, next);
      if (there.loss > at.loss - (1e-4 * length * promised)) continue;
      sigmoid = next;
      at = there;
      break;
    }
  }
  return sigmoid;
}

}  // namespace

Sigmoid fit_sigmoid(std::span<const double> values, std::span<const double> labels,
                    std::span<const double> weights) {
  // The softening counts a heavy row as its repeats, and a light one as one row.
  double positives = 0;
  double negatives = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    (labels[i] > 0 ? positives : negatives) += std::max(weights[i], 1.0);
  }
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<Point> points;
  double mean_goal = 0;
  double mean_value = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double goal = labels[i] > 0 ? (positives + 1) / (positives + 2) : 1 / (negatives + 2);
    points.push_back({values[i], goal, weights[i] / total});
    mean_goal += points.back().weight * goal;
    mean_value += points.back().weight * values[i];
  }
  mean_goal = std::clamp(mean_goal, 1e-15, 1 - 1e-15);
  const Sigmoid flat{0, std::log((1 - mean_goal) / mean_goal)};
  double spread = 0;
  for (Point& point : points) {
    point.value -= mean_value;
    spread = std::max(spread, std::abs(point.value));
  }
  if (spread <= 1e-12 * std::abs(mean_value)) return flat;
  // Decision values are scaled to a margin of 1, so a slope of a few is usually near.
  const Sigmoid usual{-3, -3 * mean_value};
  const bool nearer = evaluate(points, usual).loss < -std::log(std::max(mean_goal, 1 - mean_goal));
  const Sigmoid centred = newton(points, nearer ? usual : flat);
  // The loss is convex, so if its minimum falls, the best that does not fall is flat.
  return centred.slope < 0 ? Sigmoid{centred.slope, centred.offset - (centred.slope * mean_value)}
                           : flat;
}

}  // namespace pyoptim::svm
