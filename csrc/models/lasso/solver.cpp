#include "models/lasso/solver.hpp"

#include <utility>

#include "base/errors.hpp"

namespace pyoptim::lasso {
namespace {

/// A column whose slope is this share of its L1 penalty is likely to be needed soon.
constexpr double near_share = 0.93;
/// A member at zero whose slope is under this share of its L1 penalty gives up its slot.
constexpr double far_share = 0.85;
constexpr double rounding = 32 * unit_roundoff<double>;

}  // namespace

Solver::Solver(Design& design, Index target, std::span<const double> start, const Run& run)
    : design_(&design),
      run_(run),
      penalties_(*run.options, design.profile()),
      target_(design.select(target)),
      scale_(design.profile().seen(target_).squares),
      members_(design, *run.team),
      screen_(design, penalties_) {
  if (start.empty() && run.options->lower.empty()) return;
  for (Index j = 0; j < design.profile().features(); ++j) {
    const coordinate::Term term = penalties_.term(j, 0);
    const double wanted = start.empty() || screen_.length(j) == 0 || scale_ == 0 ? 0 : start[j];
    const double value = std::clamp(wanted, term.lower, term.upper);
    if (value != 0) members_.place(members_.size(), j, value, 0, term);
  }
}

void Solver::evaluate(bool estimate) {
  estimated_ = estimate;
  squares_ = design_->move_to(members_.features, members_.x);
  outsiders_ = screen_.scan(screened_, members_, estimate);
}

Assessment Solver::assess() {
  Assessment state{.objective = squares_ / 2};
  double magnitude = scale_;
  for (Index slot = 0; slot < members_.size(); ++slot) {
    const double x = members_.x[slot];
    const double size = x * screen_.length(members_.features[slot]);
    magnitude += size * size;
    state.objective += members_.terms[slot].value(x);
    state.l1 += members_.terms[slot].l1 * std::abs(x);
  }
  state.noise = rounding * std::sqrt(magnitude);
  state.floor = rounding * magnitude;
  variables_.clear();
  const auto add = [&](Index j, const coordinate::Term& term, double x, double slope) {
    const double length = screen_.length(j);
    variables_.push_back({term, x, slope, state.noise * length});
    if (length > 0) state.worst = std::max(state.worst, term.violation(x, slope) / length);
  };
  for (Index slot = 0; slot < members_.size(); ++slot) {
    add(members_.features[slot], members_.terms[slot], members_.x[slot], members_.slopes[slot]);
  }
  for (const auto& [j, slope] : outsiders_) add(j, penalties_.term(j, alpha_), 0, slope);
  state.gap = duality_gap(variables_, squares_);
  if (state.gap <= state.floor && state.floor > goal()) look_closer(state);
  return state;
}

/// The floor is the gap that forgiven slopes could hide. Where it alone stands in the way, the
/// slopes may prove to need less forgiveness, if their sums are too short to have gathered more.
void Solver::look_closer(Assessment& state) {
  constexpr double share = 0.25;
  constexpr double most_terms = 256;
  if (share * state.floor > goal() || design_->profile().weight + members_.size() > most_terms)
    return;
  for (Variable& variable : variables_) variable.noise *= share;
  const double gap = duality_gap(variables_, squares_);
  if (gap > goal()) return;
  state.gap = gap;
  state.floor *= share;
}

/// Lets in the outsiders that would move the fit most. True if the support is nearly settled.
bool Solver::admit() {
  const Index size = members_.size();
  std::vector<std::pair<double, Index>> ranked;
  Index violators = 0;
  for (Index k = 0; k < std::ssize(outsiders_); ++k) {
    const Variable& variable = variables_[size + k];
    if (variable.term.violation(0, variable.slope / near_share) == 0) continue;
    const double excess = std::abs(variable.slope) - variable.term.l1;
    ranked.emplace_back(-excess / screen_.length(outsiders_[k].feature), k);
    violators += excess > 0 ? 1 : 0;
  }
  std::vector<Index> vacant;
  Index support = 0;
  for (Index slot = size - 1; slot >= 0; --slot) {
    support += members_.x[slot] != 0 ? 1 : 0;
    const double slope = members_.slopes[slot] / far_share;
    const auto& term = members_.terms[slot];
    if (members_.x[slot] == 0 && term.violation(0, slope) == 0) vacant.push_back(slot);
  }
  // Signs that the support will be large, and so worth larger steps.
  Index boost = 3 * support > size ? 3 : 1;
  if (size == 0 && 10 * violators > 9 * design_->profile().features()) boost = 2;
  const Index room = std::max({Index{64}, support / 2, boost * design_->cheap_growth(support)});
  if (std::ssize(ranked) > room) {
    std::ranges::nth_element(ranked, ranked.begin() + room);
    ranked.resize(room);
  }
  std::ranges::sort(ranked);
  for (const auto& [score, k] : ranked) {
    const Index slot = vacant.empty() ? members_.size() : vacant.back();
    if (!vacant.empty()) vacant.pop_back();
    members_.place(slot, outsiders_[k].feature, 0, outsiders_[k].slope, variables_[size + k].term);
    if (slot < std::ssize(earlier_x_)) earlier_x_[slot] = 0;
  }
  return violators <= 10 + (support / 4);
}

/// Violations of e times the L1 penalties leave a gap of about 2 e l1 + e^2 r'r / 2, and a
/// violation v under an L2 penalty adds v^2 / (2 l2).
void Solver::set_tolerances(const Assessment& state, double share, bool settled) {
  const double gap = share * goal();
  const double l1_share = gap > 0 ? std::min(gap / state.l1, std::sqrt(gap / squares_)) : 0;
  const double each = gap / static_cast<double>(members_.size() + 1);
  // No solve may end where it began, and none need be close while the set is still far off.
  const double loosest = state.worst / 4;
  const double finest = std::max(state.noise / 4, settled ? 0 : state.worst / 20);
  for (Index slot = 0; slot < members_.size(); ++slot) {
    coordinate::Term& term = members_.terms[slot];
    const double length = screen_.length(members_.features[slot]);
    const double curvature = term.l1 + term.l2 > 0 ? term.l2 : share * length * length;
    const double wanted = std::max(std::min(l1_share, 0.1) * term.l1, std::sqrt(each * curvature));
    term.tolerance = std::max(std::min(wanted, loosest * length), finest * length);
  }
}

Assessment Solver::improve(const Assessment& state, Pace& pace) {
  const bool settled = admit();
  set_tolerances(state, pace.share, settled);
  const std::vector<double> before = members_.x;
  const coordinate::Effort effort = members_.solve({pace.sweeps, run_.monitor}, state.noise / 4);
  if (!effort.converged) pace.sweeps = std::min<Index>(2 * pace.sweeps, 10'000);
  const std::vector<double> expected = members_.slopes;
  evaluate(!settled && members_.solved_roughly());
  Assessment next = assess();
  if (settled && next.worst > state.worst / 8) pace.share /= 4;
  const bool diverged = !std::isfinite(next.objective + next.floor);
  if (!members_.solved_roughly() && !diverged) return next;

  // Float32 products serve for as long as the slopes that they predict come true.
  double surprise = 0;
  for (Index slot = 0; slot < members_.size(); ++slot) {
    const double length = screen_.length(members_.features[slot]);
    if (length == 0) continue;
    surprise = std::max(surprise, std::abs(members_.slopes[slot] - expected[slot]) / length);
  }
  const bool worse = diverged || next.objective > state.objective + (4 * state.floor);
  if (worse || surprise > (state.worst / 8) + next.noise) members_.demand_exactness();
  if (!worse) return next;
  members_.x = before;
  evaluate();
  return assess();
}

/// Between changes of support, the Lasso's weights are linear in alpha.
void Solver::aim(double alpha) {
  const double reach = (alpha - alpha_) / (alpha_ - earlier_alpha_);
  earlier_x_.resize(members_.size());
  for (Index slot = 0; slot < members_.size(); ++slot) {
    if (reach > 0 && reach < 2)
      members_.heading[slot] = reach * (members_.x[slot] - earlier_x_[slot]);
    members_.terms[slot] = penalties_.term(members_.features[slot], alpha);
  }
  earlier_x_ = members_.x;
  earlier_alpha_ = std::exchange(alpha_, alpha);
}

void Solver::solve(double alpha, double next_alpha, Index problem, LassoReport& report) {
  aim(alpha);
  // The outsiders that are found here also start the next alpha, unless that is far away.
  const double level = near_share * (next_alpha > alpha / 2 ? next_alpha : alpha);
  const bool known = screened_ <= alpha && screened_ < infinity;
  const double earlier_level = screened_;
  screened_ = alpha == infinity ? 0 : level;
  if (!known) evaluate();

  const double weight = design_->profile().weight;
  Assessment state = assess();
  require(
      std::isfinite(state.objective),
      "The objective overflows: alpha, the weights to start from or their bounds are too large.");
  // Where y is all zeros, only bounds can make a gap, and they give it its scale.
  if (scale_ == 0) scale_ = squares_;
  Course course(run_, problem, weight, scale_);
  std::optional<Status> stop;
  for (Pace pace;; state = improve(state, pace)) {
    stop = course.report(state);
    if (estimated_ && (stop || course.verdict(state))) {
      evaluate();
      state = assess();
    }
    if (const auto verdict = course.verdict(state)) stop = verdict;
    if (stop) break;
  }
  Summary summary = course.finish(*stop, state);
  if (known && summary.iterations == 0) screened_ = earlier_level;
  // tol is relative to y'y, which an offset can make so large that rounding hides the whole fit.
  if (summary.status == Status::converged && target_.squares > 0 && !design_->profile().intercept &&
      state.floor > 0.05 * target_.squares) {
    summary.status = Status::rounding_floor;
    summary.message =
        "The mean of y is so large beside its spread that the rounding floor hides the fit. Use "
        "fit_intercept=True, or centre the data.";
  }
  report.gaps.push_back(state.gap / weight);
  report.iterations.push_back(summary.iterations);
  merge_into(report.summary, summary);
}

SparseModel Solver::model() const {
  const Profile& profile = design_->profile();
  SparseModel model;
  model.intercept = profile.seen(target_).mean();
  for (Index slot = 0; slot < members_.size(); ++slot) {
    if (members_.x[slot] == 0) continue;
    const Index j = members_.features[slot];
    model.columns.push_back(j);
    model.weights.push_back(members_.x[slot]);
    model.intercept -= members_.x[slot] * profile.seen(profile.frames[j]).mean();
  }
  return model;
}

double Solver::largest_alpha() {
  LassoReport unused;
  solve(infinity, infinity, 0, unused);
  double largest = 0;
  const auto consider = [&](Index j, double x, double slope) {
    const double unit = penalties_.unit_l1(j);
    if (unit > 0) largest = std::max(largest, penalties_.term(j, 0).violation(x, slope) / unit);
  };
  for (Index slot = 0; slot < members_.size(); ++slot) {
    consider(members_.features[slot], members_.x[slot], members_.slopes[slot]);
  }
  for (const auto& [j, slope] : outsiders_) consider(j, 0, slope);
  return largest;
}

}  // namespace pyoptim::lasso
