// Axes of a function known only by its values.
#include "base/random.hpp"
#include "solvers/coordinate/axes.hpp"

namespace pyoptim {
namespace {

struct Sample {
  double at;
  double value;
};

using Curve = std::function<double(double)>;

/// Three samples in order, of which the middle one is the lowest.
struct Bracket {
  Sample left;
  Sample best;
  Sample right;
};

/// Walks downhill, with doubling strides, until the curve rises or a bound is met.
std::optional<Bracket> find_bracket(const Curve& curve, Sample best, double stride, double lower,
                                    double upper) {
  constexpr double endless = 1e100;
  const auto sample = [&](double at) {
    at = std::clamp(at, lower, upper);
    return at == best.at ? best : Sample{at, curve(at)};
  };
  Sample behind = sample(best.at - stride);
  Sample ahead = sample(best.at + stride);
  if (behind.value < ahead.value) {
    std::swap(behind, ahead);
    stride = -stride;
  }
  while (ahead.value < best.value) {
    if (std::abs(ahead.at) > endless || ahead.value < -endless) return std::nullopt;
    behind = best;
    best = ahead;
    stride *= 2;
    ahead = sample(best.at + stride);
  }
  return stride > 0 ? Bracket{behind, best, ahead} : Bracket{ahead, best, behind};
}

/// Narrows a bracket by parabolas, with a golden section whenever they do not halve it.
Sample narrow(const Curve& curve, Bracket bracket) {
  constexpr double golden = 0.381966;
  constexpr int most_samples = 200;
  auto& [left, best, right] = bracket;
  const double resolution = 1e-11 * std::max(std::abs(best.at), 1e-2 * (right.at - left.at));
  double earlier_width = infinity;
  for (int count = 0; count < most_samples; ++count) {
    const double below = best.at - left.at;
    const double above = right.at - best.at;
    const double left_rise = left.value - best.value;
    const double right_rise = right.value - best.value;
    const double noise = 2 * unit_roundoff<double> * std::abs(best.value);
    if (std::max(below, above) <= 2 * resolution || std::max(left_rise, right_rise) <= noise) break;
    const double wider = above > below ? above : -below;
    double offset = ((above * above * left_rise) - (below * below * right_rise)) /
                    (2 * ((above * left_rise) + (below * right_rise)));
    if (count % 2 == 1 && below + above > earlier_width / 2) offset = golden * wider;
    if (count % 2 == 1) earlier_width = below + above;
    if (!(offset > -below && offset < above)) offset = golden * wider;
    if (std::abs(offset) < resolution) offset = std::copysign(resolution, wider);
    const Sample tried{best.at + offset, curve(best.at + offset)};
    if (tried.value < best.value) {
      (offset > 0 ? left : right) = best;
      best = tried;
    } else {
      (offset > 0 ? right : left) = tried;
    }
  }
  return best;
}

class FunctionAxes final : public Axes {
 public:
  explicit FunctionAxes(FunctionProblem& problem)
      : Axes(problem), problem_(&problem), value_(problem.value(x_)), strides_(x_.size(), 0.1) {}

  bool minimize(Index j) override {
    const auto found = search(j);
    if (!found) return false;
    strides_[j] = std::clamp(relative_move(j, found->at), 1e-4, 1.0);
    x_[j] = found->at;
    value_ = found->value;
    return true;
  }

  double promise(Index j) override {
    const auto found = search(j);
    return found ? value_ - found->value : infinity;
  }

  Assessment observe() override { return {value_, optimality_}; }

  /// The optimality is the furthest that any one coordinate would move.
  Assessment assess() override {
    optimality_ = 0;
    if (!std::isfinite(value_)) return observe();
    for (Index j = 0; j < problem_->size(); ++j) {
      const auto found = search(j);
      optimality_ = std::max(optimality_, found ? relative_move(j, found->at) : infinity);
    }
    return observe();
  }

  /// At a kink, a short step off the axes can gain in proportion to its length. At a smooth point
  /// that the axes cannot improve, it gains next to nothing beside what other directions lose.
  bool is_trapped() override {
    Random random(0);
    const Index size = problem_->size();
    const double reach = std::max(1e-4, 1e3 * optimality_);
    double gain = 0;
    double loss = 0;
    for (Index probe = 0; probe < std::min<Index>(64 * size, 1024); ++probe) {
      Point x = x_;
      // Pairs of coordinates, whole diagonals, and any direction at all, in turn.
      for (Index k = 0; k < (probe % 3 == 0 ? 2 : size); ++k) {
        const Index j = probe % 3 == 0 ? random.below(size) : k;
        const double draw = (2 * random.uniform()) - 1;
        const double length = probe % 3 == 2 ? draw * std::max(1.0, std::abs(x_[j])) : sign(draw);
        x[j] = problem_->regularizer().project(j, x_[j] + (reach * length));
      }
      const double change = problem_->value(x) - value_;
      gain = std::max(gain, -change);
      if (std::isfinite(change)) loss = std::max(loss, change);
    }
    return gain > std::max(1e-3 * loss, 1e-13 * std::abs(value_));
  }

 private:
  [[nodiscard]] double relative_move(Index j, double to) const {
    return std::abs(to - x_[j]) / std::max(1.0, std::abs(x_[j]));
  }

  std::optional<Sample> search(Index j) {
    Point x = x_;
    const Curve curve = [&](double at) {
      x[j] = at;
      const double value = problem_->value(x);
      return std::isnan(value) ? infinity : value;
    };
    const Regularizer& box = problem_->regularizer();
    const double stride = strides_[j] * std::max(1.0, std::abs(x_[j]));
    const auto bracket = find_bracket(curve, {x_[j], value_}, stride, box.lower(j), box.upper(j));
    if (!bracket) return std::nullopt;
    return narrow(curve, *bracket);
  }

  FunctionProblem* problem_;
  double value_;
  double optimality_ = infinity;
  Point strides_;
};

}  // namespace

std::unique_ptr<Axes> function_axes(FunctionProblem& problem) {
  return std::make_unique<FunctionAxes>(problem);
}

}  // namespace pyoptim
