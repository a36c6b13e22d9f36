#include "solvers/coordinate/ray_watch.hpp"

#include <cmath>
#include <utility>

#include "linalg/vectors.hpp"

namespace pyoptim {

bool RayWatch::falls_for_ever(const Point& x) {
  if (program_ == nullptr || ++sweeps_ < next_look_) return false;
  next_look_ *= 2;
  Point direction = std::exchange(earlier_, x);
  if (direction.empty()) return false;
  std::ranges::transform(x, direction, direction.begin(), std::minus());
  return is_ray(std::move(direction));
}

// Sizes are taken where Q has a unit diagonal, so that the scales of the variables have no say.
bool RayWatch::is_ray(Point direction) const {
  constexpr double flat = 16 * unit_roundoff<double>;
  constexpr double downhill = 1e-8;
  const Regularizer& box = program_->regularizer();
  const std::span<const double> linear = program_->linear();
  Point scales = program_->diagonal();
  double length = 0;
  double steepest = 0;
  for (Index j = 0; j < program_->size(); ++j) {
    scales[j] = std::sqrt(scales[j]);
    if (scales[j] == 0 || std::isfinite(direction[j] > 0 ? box.upper(j) : box.lower(j)))
      direction[j] = 0;
    if (direction[j] == 0) continue;
    length += scales[j] * std::abs(direction[j]);
    steepest = std::max(steepest, std::abs(linear[j]) / scales[j]);
  }
  if (!(dot(linear, direction) < -downhill * steepest * length)) return false;
  const Point image = program_->times(direction);
  return std::ranges::equal(image, scales, [&](double entry, double scale) {
    return std::abs(entry) <= flat * scale * length;
  });
}

}  // namespace pyoptim
