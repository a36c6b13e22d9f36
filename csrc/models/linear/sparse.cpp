// Working sets for a smooth loss with an L1 penalty.
//
// A round reads all columns once, to find those that should enter, and then takes proximal Newton
// steps on a copy of the few that are in play.

#include "models/linear/gap.hpp"
#include "models/linear/proximal.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim::linear {
namespace {

std::vector<Term> terms_of(const Problem& problem) {
  std::vector<Term> terms;
  terms.reserve(problem.l1.size());
  for (Index j = 0; j < std::ssize(problem.l1); ++j)
    terms.push_back({problem.l1[j], problem.l2[j]});
  return terms;
}

class SparseSolver {
 public:
  SparseSolver(const Problem& problem, const Point& x, Course& course)
      : problem_(&problem),
        course_(&course),
        setting_{&course.team(), &course.monitor()},
        terms_(terms_of(problem)),
        iterate_(*problem.sum, terms_, x, problem.sum->move_to(x), habits_, setting_) {}

  Outcome run() {
    constexpr Index patience = 8;
    course_->set_first_value(iterate_.value());
    Standing standing = rough();
    while (true) {
      advance(standing);
      standing = rough();
      const double goal = course_->goal(standing);
      if (standing.gap <= goal || course_->idle() >= patience / 2) standing = certify();
      auto stop = course_->report(standing);
      // With an L2 part the gap is of second order in the weights; see solve_smooth.
      const bool rough_weights =
          curved_ && standing.gap > course_->tolerance() * goal && course_->idle() == 0 && !stop;
      if (standing.gap <= goal && !rough_weights)
        return {Status::converged, standing, iterate_.x()};
      if (runs_away(*problem_, standing)) stop = Status::unbounded;
      if (!stop && course_->idle() >= patience) stop = Status::rounding_floor;
      if (stop) return {*stop, certify(), iterate_.x()};
    }
  }

 private:
  [[nodiscard]] Standing rough() const {
    return {iterate_.value(), iterate_.penalty(),
            rough_gap(*problem_, iterate_.x(), iterate_.loss().gradient)};
  }

  Standing certify() {
    // The predictions have been updated, not recomputed, and this gap is of first order in them.
    iterate_.adopt(iterate_.x(), problem_->sum->move_to(iterate_.x()));
    return {iterate_.value(), iterate_.penalty(),
            exact_gap(*problem_, iterate_.x(), iterate_.loss().gradient, problem_->free, *course_)};
  }

  void advance(const Standing& standing) {
    const LossSum& sum = *problem_->sum;
    const ModelShape shape = sum.shape();
    const WorkingSet set =
        choose_variables(terms_, iterate_.x(), iterate_.loss().gradient, sum.workload());
    std::vector<Index> columns;
    for (const Index variable : set.variables) {
      const Index slot = variable / shape.outputs;
      if (slot < shape.columns && (columns.empty() || columns.back() != slot))
        columns.push_back(slot);
    }
    if (!worth_copying(columns)) {
      iterate_.step(set.variables);
      return;
    }
    // The more likely the set is to be the last, the further it is solved.
    double share = set.entering > 0 ? 0.01 : 0;
    if (set.waiting > 0) share = 0.3;
    solve_within(columns, std::max(share * standing.gap, 0.5 * course_->goal(standing) *
                                                             (curved_ ? course_->tolerance() : 1)));
  }

  /// A copy of them by rows and another by columns must not come to more than one of X, of which
  /// there may be one already.
  bool worth_copying(Indices columns) {
    const RowLosses* local = problem_->sum->local();
    if (local == nullptr || columns.empty()) return false;
    const Rows& rows = local->rows();
    if (3 * std::ssize(columns) > rows.columns()) return false;
    double share = static_cast<double>(columns.size()) / rows.columns();
    if (rows.sparse()) {
      // Some of the rows tell that well enough.
      std::vector<bool> wanted(rows.columns());
      for (const Index j : columns) wanted[j] = true;
      double seen = 1;
      double kept = 0;
      for (Index row = 0; row < rows.count(); row += (rows.count() / 256) | 1) {
        seen += rows.length(row);
        rows.for_entries(row, [&](Index j, double) { kept += wanted[j] ? 1 : 0; });
      }
      share = kept / seen;
    }
    return share <= (rows.copied() ? 0.1 : 0.5);
  }

  void solve_within(std::vector<Index> columns, double goal) {
    constexpr int most_steps = 10;
    RowLosses& all = *problem_->sum->local();
    const ModelShape shape = all.shape();
    const auto narrower = all.with_columns(columns);
    if (shape.intercept) columns.push_back(shape.columns);
    std::vector<Index> variables;
    for (const Index slot : columns) {
      for (Index k = 0; k < shape.outputs; ++k) variables.push_back((slot * shape.outputs) + k);
    }
    const Problem problem{narrower.get(),
                          problem_->loss,
                          gather(problem_->l1, variables),
                          gather(problem_->l2, variables),
                          {}};
    const auto terms = terms_of(problem);
    LossValue here{iterate_.loss().value, gather(iterate_.loss().gradient, variables),
                   iterate_.loss().curved_rows};
    ProximalIterate inner(*narrower, terms, gather(iterate_.x(), variables), std::move(here),
                          habits_, setting_);
    for (int step = 0; step < most_steps && !course_->monitor().out_of_time(); ++step) {
      const double before = inner.value();
      inner.step(
          choose_variables(terms, inner.x(), inner.loss().gradient, all.workload()).variables);
      if (inner.value() >= before || rough_gap(problem, inner.x(), inner.loss().gradient) <= goal)
        break;
    }
    Point x = iterate_.x();
    for (Index a = 0; a < std::ssize(variables); ++a) x[variables[a]] = inner.x()[a];
    iterate_.adopt(std::move(x), all.follow(*narrower));
  }

  const Problem* problem_;
  Course* course_;
  newton::Setting setting_;
  std::vector<Term> terms_;
  bool curved_ =
      std::ranges::any_of(terms_, [](const Term& term) { return term.l1 > 0 && term.l2 > 0; });
  ProximalHabits habits_;
  ProximalIterate iterate_;
};

}  // namespace

Outcome solve_sparse(const Problem& problem, const Point& x, Course& course) {
  return SparseSolver(problem, x, course).run();
}

}  // namespace pyoptim::linear
