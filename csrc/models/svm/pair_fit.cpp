#include "models/svm/pair_fit.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "models/svm/calibration.hpp"
#include "models/svm/class_pairs.hpp"

namespace pyoptim::svm {
namespace {

Seed first_seed(const FitContext& context, const Classes& classes, const Sample& sample) {
  const SvmCoefficients* start = context.options->start;
  const bool usable = start != nullptr && start->type == context.options->type &&
                      start->class_sizes.size() == context.set->segments().size();
  if (!usable) return {};
  return {context.set->earlier_values(*start, classes, sample), context.options->start_C};
}

void keep(Machine& machine, const Sample& sample, const smo::Solver& solver, PairFit& pair) {
  pair.intercept = machine.intercept;
  for (std::size_t id = 0; id < sample.rows.size(); ++id) {
    const double coefficient = machine.scale * machine.state.values[id];
    if (coefficient == 0) continue;
    pair.support.emplace_back(sample.rows[id], coefficient);
    pair.intercept += coefficient * solver.intercept_shift(sample.rows[id]);
  }
  pair.summary = std::move(machine.summary);
}

}  // namespace

void validate(const SvmOptions& options, std::span<const SvmTrial> trials,
              std::span<const SvmPenalty> penalties) {
  smo::validate(options.solver);
  require(!trials.empty() && !penalties.empty(), "The grid is empty.");
  for (const SvmPenalty& penalty : penalties) validate(options.type, penalty);
  for (const SvmTrial& trial : trials) require(!std::isnan(trial.gamma), "gamma is NaN.");
  require(!options.probability || is_classifier(options.type),
          "Only classifiers have probabilities.");
  if (options.start != nullptr) require_consistent(*options.start);
}

std::vector<PairFit> fit_pair(const FitContext& context, const Classes& classes,
                              const SvmWeights& weights, std::span<const SvmPenalty> penalties,
                              smo::Solver& solver, smo::Session session) {
  const SvmOptions& options = *context.options;
  session.rough = options.rough;
  const Sample sample = context.set->sample(classes, weights);
  const bool has_first = !sample.rows.empty() && sample.targets.front() > 0;
  const bool has_second = !sample.rows.empty() && sample.targets.back() < 0;

  Seed seed = first_seed(context, classes, sample);
  Machine machine;
  std::vector<PairFit> path;
  for (const SvmPenalty& penalty : penalties) {
    PairFit& pair = path.emplace_back();
    if (is_classifier(options.type) && !(has_first && has_second)) {
      pair.intercept = has_first ? 1 : -1;
      pair.sigmoid.offset = -certain_offset * pair.intercept;
      continue;
    }
    machine = fit_machine(options.type, penalty, sample, seed, solver, session);
    require(machine.has_margin, "With nu=", penalty.nu,
            " the classes overlap too much to leave a margin. Raise nu.");
    if (options.probability) {
      pair.sigmoid =
          calibrate(options.type, penalty, sample, context.row_hashes, machine, solver, session);
    }
    keep(machine, sample, solver, pair);
    seed = {machine.state.values, penalty.C, &machine.state};
  }
  return path;
}

}  // namespace pyoptim::svm
