// In terms of smo::Problem, with w a row's weight and W their sum:
//
//   C-SVC        targets y   0 <= y b <= C w   sum b = 0
//   epsilon-SVR  targets y   |b| <= C w        sum b = 0, with a kink of epsilon
//   nu-SVC       targets 0   0 <= y b <= w     each sign sums to nu W / 2
//   nu-SVR       targets y   |b| <= C w        each sign sums to at most C nu W / 2
//   one-class    targets 0   0 <= b <= w       sum b = nu W
#include "models/svm/formulations.hpp"

#include <cmath>
#include <optional>

#include "base/errors.hpp"
#include "solvers/smo/starts.hpp"

namespace pyoptim::svm {
namespace {

using smo::Masses;
using smo::Problem;
using smo::Solution;

class Formulation {
 public:
  Formulation(const SvmPenalty& penalty, const Sample& sample, const Seed& seed,
              smo::Solver& solver, const smo::Session& session)
      : penalty_(penalty),
        sample_(&sample),
        seed_(&seed),
        solver_(&solver),
        session_(&session),
        total_weight_(smo::masses_of(sample.weights)[0]) {
    problem_.rows = sample.rows;
    problem_.targets = sample.targets;
    problem_.base = seed.base;
    problem_.remedy = "lower C";
  }

  Machine c_svc() {
    set_bounds(penalty_.C, true);
    return solve_balanced();
  }

  Machine epsilon_svr() {
    set_bounds(penalty_.C, false);
    problem_.geometry.kink = penalty_.epsilon;
    return solve_balanced();
  }

  Machine nu_svc() {
    // The model does not depend on the scale of the weights, whose squares could leave the range.
    const double rescale = 1 / power_of_two_scale(sample_->weights);
    set_bounds(rescale, true);
    std::ranges::fill(problem_.targets, 0.0);
    problem_.geometry.split_by_sign = true;
    problem_.unit.reset();
    problem_.remedy = "raise nu";
    const double mass =
        std::min({penalty_.nu * (rescale * total_weight_) / 2, smo::masses_of(problem_.high)[0],
                  smo::masses_of(problem_.low)[1]});
    start_with({mass, mass});
    Solution solution = solve();
    // Dividing by the margin puts the two classes' free rows at +1 and -1.
    const double margin = (solution.levels[1] - solution.levels[0]) / 2;
    const double doubt = solution.verdict.extremes.violation() + solution.verdict.floor;
    const Status status = solution.summary.status;
    const bool cut_short = status == Status::iteration_limit || status == Status::time_limit ||
                           status == Status::stopped_by_callback;
    const bool has_margin =
        cut_short || (status == Status::converged ? margin > 0 : margin > 1e3 * doubt);
    if (cut_short && margin <= doubt) {
      solution.summary.message += " No margin has appeared yet: if the classes overlap, raise nu.";
    }
    const double scale = margin > 0 ? 1 / margin : 1;
    solution.summary.objective *= scale * scale;
    for (Progress& round : solution.summary.history) round.objective *= scale * scale;
    const double intercept = scale * (solution.levels[0] + solution.levels[1]) / 2;
    Machine machine = make_machine(std::move(solution), scale, intercept);
    machine.has_margin = has_margin;
    return machine;
  }

  Machine one_class() {
    set_bounds(1, false);
    std::ranges::fill(problem_.low, 0.0);
    std::ranges::fill(problem_.targets, 0.0);
    const double mass = penalty_.nu * total_weight_;
    problem_.unit = std::min(mass, 1.0);  // decision values are no larger than the mass allows
    problem_.remedy = "";
    start_with({mass, 0});
    Solution solution = solve();
    // At the far end of its range, the offset keeps every row below its bound inside.
    const smo::Verdict& verdict = solution.verdict;
    const double level = solution.levels[0];
    const double intercept = std::max(level, verdict.extremes.gain[0] + (16 * verdict.floor));
    return make_machine(std::move(solution), 1, intercept);
  }

  /// With the masses fixed, the levels lie epsilon either side of the intercept. Where that would
  /// make epsilon negative, the masses are only limits, and the answer is that of epsilon = 0.
  Machine nu_svr() {
    constexpr int most_passes = 16;
    set_bounds(penalty_.C, false);
    const double mass = penalty_.C * penalty_.nu * total_weight_ / 2;
    start_with({mass, mass});
    std::optional<Solution> unlimited;
    bool fills_masses = std::ranges::min(smo::masses_of(problem_.start)) >= mass * (1 - 1e-12);
    for (int pass = 0;; ++pass) {
      if (fills_masses) {
        problem_.geometry.split_by_sign = true;
        Solution solution = solve();
        const auto [upper, lower] = solution.levels;
        const double slack = tolerance() - solution.summary.optimality;
        const bool settled = lower - upper <= slack || solution.summary.status != Status::converged;
        if (!settled && pass == most_passes) {
          solution.summary.status = Status::stalled;
          solution.summary.message = "The solver stalled with a negative epsilon. Lower nu.";
        }
        if (settled || pass == most_passes)
          return make_machine(std::move(solution), 1, (upper + lower) / 2);
        problem_.start = std::move(solution.state.values);
      }
      problem_.geometry.split_by_sign = false;
      smo::balance_start(problem_);
      if (!unlimited) unlimited = solve();
      if (smo::masses_of(unlimited->state.values)[0] <= mass) {
        unlimited->summary.iterations = iterations_;
        const double intercept = unlimited->levels[0];
        return make_machine(std::move(*unlimited), 1, intercept);
      }
      move_towards(unlimited->state.values, mass);
      fills_masses = true;
    }
  }

 private:
  /// `signed_by_target` gives each variable only the side of its label.
  void set_bounds(double C, bool signed_by_target) {
    problem_.low.reserve(sample_->rows.size());
    problem_.high.reserve(sample_->rows.size());
    for (std::size_t id = 0; id < sample_->rows.size(); ++id) {
      const double bound = sample_->weights[id] > 0 ? C * sample_->weights[id] : 0;
      problem_.low.push_back(signed_by_target && sample_->targets[id] > 0 ? 0 : -bound);
      problem_.high.push_back(signed_by_target && sample_->targets[id] < 0 ? 0 : bound);
    }
  }

  Machine solve_balanced() {
    problem_.start = seed_->values;
    problem_.start.resize(problem_.rows.size());
    if (!seed_->values.empty()) {
      const double ratio = penalty_.C / seed_->C;
      // Scaling up as well would overshoot every margin.
      if (ratio > 0 && ratio < 1) {
        for (double& value : problem_.start) value *= ratio;
      }
      smo::balance_start(problem_);
    }
    Solution solution = solve();
    const double intercept = solution.levels[0];
    return make_machine(std::move(solution), 1, intercept);
  }

  void start_with(const Masses& masses) {
    const double seeded = smo::masses_of(seed_->values)[0];
    if (seeded == 0) {
      smo::spread_start(problem_, masses, *solver_, *session_);
      return;
    }
    problem_.start = seed_->values;
    // A stored fit has been rescaled, by C or by its margin. A state at hand has not.
    if (seed_->base == nullptr) {
      for (double& value : problem_.start) value *= masses[0] / seeded;
    }
    smo::repair_start(problem_, masses);
  }

  /// Moves the start along the line to a better point with too much mass, as far as `mass` allows.
  void move_towards(const std::vector<double>& better, double mass) {
    const std::vector<double> from = problem_.start;
    double allowed = 0;
    double refused = 1;
    for (int halving = 0; halving < 50; ++halving) {
      const double share = (allowed + refused) / 2;
      std::ranges::transform(from, better, problem_.start.begin(),
                             [&](double a, double b) { return std::lerp(a, b, share); });
      (smo::masses_of(problem_.start)[0] <= mass * (1 + 1e-13) ? allowed : refused) = share;
    }
    smo::repair_start(problem_, {mass, mass});
  }

  /// Targets that all lie within 1 tighten it in proportion, or any model would pass.
  [[nodiscard]] double tolerance() const {
    const double given = session_->options->tolerance;
    const double range = smo::target_range(problem_);
    const double resolved = 1e-12 * std::abs(problem_.targets.front());
    return range > 0 ? std::min(given, std::max(given * range, resolved)) : given;
  }

  /// Steps add up over calls, against one limit.
  Solution solve() {
    SmoOptions options = *session_->options;
    if (options.max_iterations >= 0) options.max_iterations -= iterations_;
    options.tolerance = tolerance();
    smo::Session session = *session_;
    session.options = &options;
    Solution solution = solver_->solve(problem_, session);
    iterations_ += solution.summary.iterations;
    solution.summary.iterations = iterations_;
    return solution;
  }

  [[nodiscard]] Machine make_machine(Solution solution, double scale, double intercept) const {
    std::vector<double> values(problem_.rows.size());
    std::ranges::transform(
        problem_.targets, solution.state.residuals, values.begin(),
        [&](double target, double residual) { return (scale * (target - residual)) + intercept; });
    return {std::move(solution.state),   scale, intercept,
            std::move(solution.summary), true,  std::move(values)};
  }

  SvmPenalty penalty_;
  const Sample* sample_;
  const Seed* seed_;
  smo::Solver* solver_;
  const smo::Session* session_;
  double total_weight_;
  Problem problem_;
  Index iterations_ = 0;
};

}  // namespace

void validate(SvmType type, const SvmPenalty& penalty) {
  require(penalty.C > 0, "C must be positive; got ", penalty.C, ".");
  require(type != SvmType::nu_svr || std::isfinite(penalty.C), "C must be finite for a nu-SVR.");
  require(penalty.nu > 0 && penalty.nu <= 1, "nu must be in (0, 1]; got ", penalty.nu, ".");
  require(penalty.epsilon >= 0 && std::isfinite(penalty.epsilon),
          "epsilon must be finite and not negative; got ", penalty.epsilon, ".");
}

Machine fit_machine(SvmType type, const SvmPenalty& penalty, const Sample& sample, const Seed& seed,
                    smo::Solver& solver, const smo::Session& session) {
  Formulation formulation(penalty, sample, seed, solver, session);
  switch (type) {
    case SvmType::nu_svc:
      return formulation.nu_svc();
    case SvmType::one_class:
      return formulation.one_class();
    case SvmType::epsilon_svr:
      return formulation.epsilon_svr();
    case SvmType::nu_svr:
      return formulation.nu_svr();
    case SvmType::c_svc:
      break;
  }
  return formulation.c_svc();
}

}  // namespace pyoptim::svm
