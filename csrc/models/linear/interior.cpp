#include "models/linear/interior.hpp"

#include "models/linear/gap.hpp"
#include "objective/row_losses.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::linear {
namespace {

/// One kink of a row's loss, max(0, r) with r = sign (y - p) - width. At the optimum
/// over - under = r, and both u under and (1 - u) over are zero. On the way, they are a level > 0.
struct Kink {
  double sign = 0;
  double u = 0;
  /// 1 - u, kept apart for its digits.
  double room = 0;
  double over = 0;
  double under = 0;
  /// The step being planned.
  double du = 0;
  double d_over = 0;
  double d_under = 0;

  /// How u moves with r.
  [[nodiscard]] double compliance() const { return 1 / ((over / room) + (under / u)); }
  /// The products that a step aims for, less the second-order terms of the step planned so far.
  [[nodiscard]] double over_aim(double level) const { return level + (du * d_over); }
  [[nodiscard]] double under_aim(double level) const { return level - (du * d_under); }
  [[nodiscard]] double move(double r, double level) const {
    return compliance() * (r - (over_aim(level) / room) + (under_aim(level) / u));
  }
  [[nodiscard]] double products(double step) const {
    return ((u + (step * du)) * (under + (step * d_under))) +
           ((room - (step * du)) * (over + (step * d_over)));
  }
};

class InteriorPoint {
 public:
  InteriorPoint(const Problem& problem, Point x, double value)
      : problem_(&problem),
        losses_(problem.sum->local()),
        terms_(&losses_->terms()),
        loss_(terms_->rounded()),
        sides_(loss_.lean > 0 ? 1 : 2),
        x_(std::move(x)),
        predictions_(losses_->count()),
        total_weight_(2 * sides_ * std::reduce(terms_->weights.begin(), terms_->weights.end())) {
    losses_->predict_at(x_, predictions_);
    const double level = std::max(value, 1e-280) / total_weight_;
    kinks_.resize(sides_ * losses_->count());
    for_kinks([&](Index i, Kink& kink) {
      const double side = &kink == &kinks_[sides_ * i] ? 1 : -1;
      kink.sign = sides_ == 1 ? terms_->targets[i] : side;
      const double r = residual(i, kink);
      const double larger = level + (std::abs(r) / 2) + std::hypot(level, r / 2);
      const double smaller = level * larger / (larger - level);
      kink.over = r > 0 ? larger : smaller;
      kink.under = r > 0 ? smaller : larger;
      kink.u = level / kink.under;
      kink.room = level / kink.over;
    });
  }

  [[nodiscard]] const Point& x() const { return x_; }

  /// What the gap would be if w were X'a.
  double products(double step = 0) {
    double sum = 0;
    for_kinks([&](Index i, const Kink& kink) { sum += terms_->weights[i] * kink.products(step); });
    return sum;
  }

  /// Mehrotra's predictor, then his corrector.
  void step() {
    Point curvatures(losses_->count());
    for_kinks([&](Index i, Kink& kink) {
      curvatures[i] += terms_->weights[i] * kink.compliance();
      kink.du = 0;
    });
    losses_->assume_curvatures(curvatures);
    const newton::BlockFactor factor(*losses_, problem_->l2, index_range(0, std::ssize(x_)), {},
                                     losses_->team());
    const double now = products();
    const double fraction = products(plan(factor, 0)) / now;
    const double step = 0.95 * plan(factor, fraction * fraction * fraction * now / total_weight_);
    add_scaled(step, direction_, x_);
    for_kinks([&](Index, Kink& kink) {
      kink.u += step * kink.du;
      kink.room -= step * kink.du;
      kink.over += step * kink.d_over;
      kink.under += step * kink.d_under;
    });
    losses_->predict_at(x_, predictions_);
  }

  /// The multipliers, with those of the heavier sign scaled down if they must sum to zero.
  Point multipliers() {
    Point found(losses_->count());
    for_kinks([&](Index i, const Kink& kink) { found[i] += kink.sign * std::min(kink.u, 1.0); });
    if (problem_->free.empty()) return found;
    double up = 0;
    double down = 0;
    for (Index i = 0; i < losses_->count(); ++i) {
      (found[i] > 0 ? up : down) += terms_->weights[i] * std::abs(found[i]);
    }
    for (double& u : found) u *= u == 0 ? 0 : std::min(up, down) / (u > 0 ? up : down);
    return found;
  }

  Standing standing() {
    Point slopes = multipliers();
    Standing found{0, ridge_penalty(*problem_, x_), 0};
    for (Index i = 0; i < losses_->count(); ++i) {
      const double weight = terms_->weights[i];
      const double loss = loss_.sharp_value(predictions_[i], terms_->targets[i]);
      found.value += weight * loss;
      found.gap += weight * (loss - loss_.support(predictions_[i], terms_->targets[i], slopes[i]));
      slopes[i] *= -weight;
    }
    found.value += found.penalty;
    found.gap += ridge_gap(*problem_, x_, losses_->gradient_for(slopes));
    return found;
  }

 private:
  template <class Visit>
  void for_kinks(const Visit& visit) {
    Kink* kink = kinks_.data();
    for (Index i = 0; i < losses_->count(); ++i) {
      for (int side = 0; side < sides_; ++side) visit(i, *kink++);
    }
  }

  [[nodiscard]] double residual(Index i, const Kink& kink) const {
    return (kink.sign * (terms_->targets[i] - predictions_[i])) - loss_.width;
  }

  /// Plans a Newton step towards that level. Returns how much of it keeps everything positive.
  double plan(const newton::BlockFactor& factor, double level) {
    Point pulls(losses_->count());
    for_kinks([&](Index i, const Kink& kink) {
      pulls[i] += terms_->weights[i] * kink.sign * (kink.u + kink.move(residual(i, kink), level));
    });
    direction_ = losses_->gradient_for(pulls);
    for (Index j = 0; j < std::ssize(x_); ++j) direction_[j] -= problem_->l2[j] * x_[j];
    factor.solve(direction_);
    Point& changes = pulls;
    losses_->predict_at(direction_, changes);
    double overshoot = 1;
    for_kinks([&](Index i, Kink& kink) {
      const double du = kink.move(residual(i, kink) - (kink.sign * changes[i]), level);
      const double d_over = ((kink.over_aim(level) + (kink.over * du)) / kink.room) - kink.over;
      kink.d_under = ((kink.under_aim(level) - (kink.under * du)) / kink.u) - kink.under;
      kink.d_over = d_over;
      kink.du = du;
      overshoot = std::max({overshoot, -du / kink.u, du / kink.room, -d_over / kink.over,
                            -kink.d_under / kink.under});
    });
    return 1 / overshoot;
  }

  const Problem* problem_;
  RowLosses* losses_;
  const RowTerms* terms_;
  losses::Rounded loss_;
  int sides_;
  Point x_;
  Point predictions_;
  double total_weight_;
  std::vector<Kink> kinks_;
  Point direction_;
};

}  // namespace

Outcome solve_interior(const Problem& problem, Point x, double value, Course& course) {
  constexpr int most_steps = 400;
  InteriorPoint point(problem, std::move(x), value);
  Outcome best{Status::stalled, point.standing(), point.x(), point.multipliers()};
  for (int step = 0; step < most_steps; ++step) {
    point.step();
    const Standing standing = point.standing();
    if (!std::isfinite(standing.value)) break;
    if (standing.gap < best.standing.gap)
      best = {Status::stalled, standing, point.x(), point.multipliers()};
    auto stop = course.report(standing, true);
    if (standing.gap <= course.goal(standing)) stop = Status::converged;
    if (stop) best.status = *stop;
    const double useful = std::max(1e-3 * course.goal(standing), 1e-15 * standing.value);
    if (stop || !(point.products() > useful)) break;
  }
  return best;
}

}  // namespace pyoptim::linear
