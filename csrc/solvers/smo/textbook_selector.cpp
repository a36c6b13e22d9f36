// The heuristics of the textbooks. With g(x) = sum of b_j K(x_j, x) + threshold, the cached error
// of a row is E = g(x) - y = threshold - residual, and |y g(x) - 1| = |E|.
#include <algorithm>
#include <array>

#include "base/random.hpp"
#include "solvers/smo/selector.hpp"

namespace pyoptim::smo {
namespace {

class TextbookSelector final : public Selector {
 public:
  TextbookSelector(const Geometry& geometry, const SmoOptions& options)
      : geometry_(geometry), rule_(options.rule), random_(options.seed) {}

  [[nodiscard]] Index capacity() const override { return 2; }

  std::vector<Index> select(const Survey& survey, std::span<const Variable> variables) override {
    // A step too small to show would be chosen again for ever, so it does not count as a move.
    least_gap_ = 1e-3 * survey.extremes.violation();
    const Index first = worst_violator(survey.extremes, variables);
    if (first < 0) return {};
    const Index second = partner(variables[first], variables);
    return {std::min(first, second), std::max(first, second)};
  }

  /// The threshold makes E zero at a variable that ended free, or else lies between the two.
  void observe(Indices /*ids*/, std::span<const Variable> solved) override {
    for (const Variable& v : solved) {
      if (geometry_.is_free(v)) {
        thresholds_[geometry_.up_side(v)] = geometry_.gain(v);
        return;
      }
    }
    const int side = geometry_.up_side(solved[solved[0].value < solved[1].value ? 0 : 1]);
    thresholds_[side] = (solved[0].residual + solved[1].residual) / 2;
  }

 private:
  /// The variable that breaks its KKT condition most, of those that have a partner to move with.
  [[nodiscard]] Index worst_violator(const Extremes& extremes,
                                     std::span<const Variable> variables) const {
    Index worst = -1;
    double largest = -infinity;
    for (Index id = 0; id < std::ssize(variables); ++id) {
      const Variable& v = variables[id];
      const int up = geometry_.up_side(v);
      const int down = geometry_.down_side(v);
      const double gain = geometry_.gain(v);
      const double cost = geometry_.cost(v);
      const double breach = std::max(gain - thresholds_[up], thresholds_[down] - cost);
      if (breach > largest &&
          std::max(gain - extremes.cost[up], extremes.gain[down] - cost) > least_gap_) {
        largest = breach;
        worst = id;
      }
    }
    return worst;
  }

  /// |E1 - E2| if the pair can move, and not positive otherwise.
  [[nodiscard]] double gap(const Variable& a, const Variable& b) const {
    const auto raising = [&](const Variable& up, const Variable& down) {
      return geometry_.up_side(up) == geometry_.down_side(down)
                 ? geometry_.gain(up) - geometry_.cost(down)
                 : -infinity;
    };
    return std::max(raising(a, b), raising(b, a));
  }

  Index partner(const Variable& first, std::span<const Variable> variables) {
    if (rule_ == PairRule::kkt_max_step) {
      return std::ranges::max_element(variables, {}, [&](const auto& v) { return gap(first, v); }) -
             variables.begin();
    }
    movable_.clear();
    for (Index id = 0; id < std::ssize(variables); ++id) {
      if (gap(first, variables[id]) > least_gap_) movable_.push_back(id);
    }
    return movable_[random_.below(std::ssize(movable_))];
  }

  Geometry geometry_;
  PairRule rule_;
  Random random_;
  std::array<double, 2> thresholds_{};
  double least_gap_ = 0;
  std::vector<Index> movable_;
};

}  // namespace

std::unique_ptr<Selector> textbook_selector(const Geometry& geometry, const SmoOptions& options) {
  return std::make_unique<TextbookSelector>(geometry, options);
}

}  // namespace pyoptim::smo
