#include "models/svm/cluster_training.hpp"

#include "models/svm/class_pairs.hpp"
#include "models/svm/pair_fit.hpp"
#include "solvers/smo/cluster/cluster_solver.hpp"

namespace pyoptim::svm {
namespace {

std::vector<std::uint64_t> hash_remote_rows(const smo::RemoteRows& rows) {
  std::vector<std::uint64_t> hashes(rows.order().size());
  rows.ask_about(index_range(0, std::ssize(hashes)), Message().put(smo::Command::hash),
                 [&](Indices positions, MessageReader& answer) {
                   const auto some = answer.get_all<std::uint64_t>();
                   for (std::size_t i = 0; i < some.size(); ++i) hashes[positions[i]] = some[i];
                 });
  return hashes;
}

}  // namespace

SvmFit fit_on_cluster(Cluster& cluster, const MatrixView& sample, const SvmData& data,
                      const SvmWeights& weights, const SvmOptions& options,
                      const Control& control) {
  const SvmTrial trial{options.kernel.gamma, weights};
  const std::span penalty(&options.penalty, 1);
  validate(options, {&trial, 1}, penalty);
  require(!smo::is_textbook(options.solver.rule),
          "The textbook pair rules take a round for each step, which is too slow for a cluster. ",
          "Use the rule 'second_order' or 'max_violating_pair'.");
  const TrainingSet set(options.type, data, {&trial, 1});
  set.require_solvable(weights, penalty);

  // A callback keeps problems, such as the folds for probabilities, from running side by side.
  Control in_turn = control;
  if (!in_turn.callback) in_turn.callback = [](const Progress&) { return false; };
  Monitor monitor(in_turn);
  const Team team(in_turn);

  smo::KernelPlan plan{options.kernel, is_balanced(options.type), RowPool(format_of(sample))};
  plan.sample.append_all(sample);
  smo::RemoteRows rows(cluster, std::move(plan), set.order());
  smo::ClusterSolver solver(rows, team);
  const auto hashes = options.probability ? hash_remote_rows(rows) : std::vector<std::uint64_t>();
  std::vector<PairFit> pairs;
  for (const Classes& classes : set.machines()) {
    const smo::Session session{&options.solver, &monitor, &team, std::ssize(pairs), {}};
    auto path = fit_pair({&options, &set, hashes}, classes, weights, penalty, solver, session);
    pairs.push_back(std::move(path.front()));
  }
  SvmFit fit = assemble(options, set, pairs);
  const Summary& total = fit.summary;
  if (control.display) {
    control.display({std::ssize(pairs) - 1, total.iterations, total.objective, total.optimality});
  }
  return fit;
}

}  // namespace pyoptim::svm
