#include "solvers/line_search.hpp"

namespace pyoptim {
namespace {

/// Steps on either side of the bottom, with their slopes.
struct Bracket {
  double low = 0;
  double low_slope = 0;
  double high = infinity;
  double high_slope = 0;

  /// A step inside. A direction from a vanishing Hessian can be wrong by any power of ten.
  [[nodiscard]] double inside() const {
    if (high == infinity) return 10 * low;
    if (low == 0) return high * std::clamp(high, 1e-30, 0.1);
    if (high > 20 * low) return std::sqrt(low) * std::sqrt(high);
    const double secant = low_slope / (low_slope - high_slope);
    return low + ((high - low) * (secant >= 0 ? std::clamp(secant, 0.1, 0.9) : 0.5));
  }
};

}  // namespace

double find_level(const std::function<LinePoint(double)>& look, double first_slope, double enough) {
  constexpr int most_looks = 50;
  Bracket bracket{0, first_slope};
  auto& [low, low_slope, high, high_slope] = bracket;
  double step = 1;
  for (int looks = 0; looks < most_looks; ++looks) {
    const auto [slope, curvature] = look(step);
    if (std::abs(slope) <= enough) return step;
    (slope < 0 ? low : high) = step;
    (slope < 0 ? low_slope : high_slope) = slope;
    if (high - low <= 1e-14 * low) break;
    const double next = step - (slope / curvature);
    const bool sound = next > low && next < std::min(high, 10 * step) && looks % 4 != 3;
    step = sound ? next : bracket.inside();
  }
  return low > 0 ? low : step;
}

}  // namespace pyoptim
