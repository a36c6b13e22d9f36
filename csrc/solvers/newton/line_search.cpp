#include "solvers/newton/line_search.hpp"

namespace pyoptim::newton {

double find_level(const std::function<LinePoint(double)>& look, double first_slope, double enough) {
  constexpr int most_looks = 40;
  double low = 0;
  double high = infinity;
  double low_slope = first_slope;
  double high_slope = 0;
  double step = 1;
  for (int looks = 0; looks < most_looks; ++looks) {
    const auto [slope, curvature] = look(step);
    if (std::abs(slope) <= enough) return step;
    (slope < 0 ? low : high) = step;
    (slope < 0 ? low_slope : high_slope) = slope;
    const double width = high - low;
    if (width <= 1e-14 * low) break;
    const double next = step - (slope / curvature);
    if (high == infinity) {
      step = next > low && next < 10 * low ? next : 10 * low;
    } else if (next > low && next < high && looks % 4 != 3) {
      step = next;
    } else {
      const double secant = low_slope / (low_slope - high_slope);
      step = low + (width * (low > 0 && secant >= 0 ? std::clamp(secant, 0.1, 0.9) : 0.1));
    }
  }
  return low > 0 ? low : step;
}

}  // namespace pyoptim::newton
