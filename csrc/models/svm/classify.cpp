// C-SVC, one-vs-one.
#include <algorithm>

#include "base/errors.hpp"
#include "models/svm/class_pairs.hpp"
#include "models/svm/training_set.hpp"
#include "pyoptim/svm.hpp"
#include "solvers/smo/solver.hpp"

namespace pyoptim {
namespace svm {
namespace {

struct PairFit {
  Index first = 0;
  Index second = 0;
  std::vector<std::pair<Index, double>> support;  // kernel rows and their coefficients
  double intercept = 0;
  Summary summary;
};

/// With b = y alpha: targets y, and 0 <= y b <= C w.
smo::Problem c_svc_problem(const TrainingSet& set, Index first, Index second, double C) {
  smo::Problem problem;
  for (const Index own : {first, second}) {
    const double sign = own == first ? 1 : -1;
    for (Index row = set.segments[own].begin; row < set.segments[own].end; ++row) {
      const double bound = sign * C * set.weights[row];
      problem.rows.push_back(row);
      problem.targets.push_back(sign);
      problem.low.push_back(std::min(bound, 0.0));
      problem.high.push_back(std::max(bound, 0.0));
    }
  }
  problem.start.resize(problem.rows.size());
  return problem;
}

void fit_pair(PairFit& pair, const TrainingSet& set, TrainingKernel& kernel, double C,
              const smo::Session& session) {
  const bool has_first = set.segments[pair.first].size() > 0;
  const bool has_second = set.segments[pair.second].size() > 0;
  if (!has_first || !has_second) {
    pair.intercept = has_first ? 1 : -1;
    return;
  }
  const smo::Problem problem = c_svc_problem(set, pair.first, pair.second, C);
  smo::Solution solution = smo::Solver(kernel, {pair.first, pair.second}).solve(problem, session);
  pair.intercept = solution.levels[0];
  for (Index id = 0; id < std::ssize(problem.rows); ++id) {
    if (solution.values[id] == 0) continue;
    pair.support.emplace_back(problem.rows[id], solution.values[id]);
    pair.intercept += solution.values[id] * kernel.intercept_shift(problem.rows[id]);
  }
  pair.summary = std::move(solution.summary);
}

SvmCoefficients gather_coefficients(const std::vector<PairFit>& pairs, const TrainingSet& set) {
  SvmCoefficients model;
  std::vector<Index> places(set.order.size(), -1);
  for (const PairFit& pair : pairs) {
    for (const auto& [row, value] : pair.support) places[row] = 0;
    model.intercepts.push_back(pair.intercept);
  }
  for (const Segment& segment : set.segments) {
    model.class_sizes.push_back(0);
    for (Index row = segment.begin; row < segment.end; ++row) {
      if (places[row] < 0) continue;
      places[row] = std::ssize(model.support);
      model.support.push_back(set.order[row]);
      ++model.class_sizes.back();
    }
  }
  const Index count = std::ssize(model.support);
  model.dual.resize((set.segments.size() - 1) * count);
  for (const PairFit& pair : pairs) {
    for (const auto& [row, value] : pair.support) {
      const Index line = row < set.segments[pair.first].end ? dual_row(pair.first, pair.second)
                                                            : dual_row(pair.second, pair.first);
      model.dual[(line * count) + places[row]] = value;
    }
  }
  return model;
}

}  // namespace
}  // namespace svm

SvmFit fit_svc(const MatrixView& data, std::span<const Index> labels, Index classes,
               std::span<const double> weights, const SvmOptions& options, const Control& control) {
  require(options.C > 0, "C must be positive; got ", options.C, ".");
  smo::validate(options.solver);
  require(options.kernel_callback || row_count(data) == std::ssize(labels), "X has ",
          row_count(data), " rows, but y has ", labels.size(), ".");
  const svm::TrainingSet set(labels, classes, weights);
  const auto present = std::ranges::count_if(set.segments, &Segment::size);
  require(present >= 2, "The number of classes has to be greater than one; got ", present,
          " class with a weight above zero.");

  Monitor monitor(control);
  const Team whole_team(control);
  const Team team = options.kernel_callback ? whole_team.alone() : whole_team;
  TrainingKernel kernel(data, options.kernel, options.kernel_callback, set.order, set.segments,
                        options.solver.cache_bytes, team);
  std::vector<svm::PairFit> pairs(svm::pair_count(classes));
  svm::for_each_pair(classes, [&](Index pair, Index first, Index second) {
    pairs[pair].first = first;
    pairs[pair].second = second;
  });
  const Index rows_per_pair = 2 * std::ssize(set.order) / present;
  smo::for_each_problem(std::ssize(pairs), rows_per_pair, options.solver, monitor, team,
                        [&](const smo::Session& session) {
                          svm::fit_pair(pairs[session.problem_number], set, kernel, options.C,
                                        session);
                        });

  SvmFit fit{svm::gather_coefficients(pairs, set), {}, {}};
  for (const svm::PairFit& pair : pairs) {
    fit.iterations.push_back(pair.summary.iterations);
    merge_into(fit.summary, pair.summary);
  }
  if (control.display) {
    control.display({std::ssize(pairs) - 1, fit.summary.iterations, fit.summary.objective,
                     fit.summary.optimality});
  }
  return fit;
}

}  // namespace pyoptim
