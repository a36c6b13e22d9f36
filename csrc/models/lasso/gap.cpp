#include "models/lasso/gap.hpp"

namespace pyoptim::lasso {
namespace {

bool is_held(const Variable& variable, double pull) {
  return variable.x == (pull > 0 ? variable.term.upper : variable.term.lower);
}

/// A pull beyond the L1 penalty by no more than rounding counts as equal to it. Otherwise no dual
/// point in float64 would be feasible for a column without a penalty.
double forgiven(const Variable& variable, double pull) {
  const double size = std::abs(pull);
  if (size <= variable.term.l1) return pull;
  return std::copysign(std::max(variable.term.l1, size - variable.noise), pull);
}

/// term(x) + term*(pull) - pull x, which is never negative.
double fenchel_gap(const coordinate::Term& term, double x, double pull) {
  const double excess = pull - std::clamp(pull, -term.l1, term.l1);
  const double best = std::clamp(excess == 0 ? 0 : excess / term.l2, term.lower, term.upper);
  if (!std::isfinite(best)) return infinity;
  return (term.l1 * (std::abs(x) - std::abs(best))) +
         ((x - best) * ((term.l2 * (x + best) / 2) - pull));
}

/// The L2 terms count as part of the loss, as if they were more rows.
double scaled_gap(std::span<const Variable> variables, double squares) {
  const auto pull_of = [](const Variable& v) { return forgiven(v, -v.slope - (v.term.l2 * v.x)); };
  double scale = 1;
  for (const Variable& variable : variables) {
    const double pull = pull_of(variable);
    squares += variable.term.l2 * variable.x * variable.x;
    if (scale * std::abs(pull) > variable.term.l1 && !is_held(variable, pull)) {
      scale = variable.term.l1 / std::abs(pull);
    }
  }
  double gap = (1 - scale) * (1 - scale) * squares / 2;
  for (const Variable& variable : variables) {
    coordinate::Term kinks = variable.term;
    kinks.l2 = 0;
    const double pull = scale * pull_of(variable);
    gap += fenchel_gap(kinks, variable.x,
                       is_held(variable, pull) ? pull : std::clamp(pull, -kinks.l1, kinks.l1));
  }
  return gap;
}

}  // namespace

double duality_gap(std::span<const Variable> variables, double squares) {
  double plain = 0;
  for (const Variable& variable : variables) {
    plain += fenchel_gap(variable.term, variable.x, forgiven(variable, -variable.slope));
    if (plain == infinity) break;
  }
  return std::max(std::min(plain, scaled_gap(variables, squares)), 0.0);
}

}  // namespace pyoptim::lasso
