#include "models/svm/calibration.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/random.hpp"
#include "linalg/row_reader.hpp"

namespace pyoptim::svm {
namespace {

constexpr Index folds = 5;
// A sigmoid fitted to noisy labels cannot tell close decision values apart, so folds are solved
// this many times less exactly, up to a quarter of the margin.
constexpr double fold_slack = 250;

/// Each class is dealt out over the folds. Repeats of a row stay together, where they cannot vouch
/// for each other. A class of one row is never held out, and gets -1.
std::vector<Index> deal_folds(const Sample& sample, std::span<const std::uint64_t> row_hashes,
                              std::uint64_t seed) {
  std::vector<Index> fold_of(sample.rows.size(), -1);
  Index dealt = 0;
  for (const double label : {1, -1}) {
    std::vector<std::pair<std::uint64_t, Index>> draws;
    for (Index id = 0; id < std::ssize(sample.rows); ++id) {
      if (sample.targets[id] != label) continue;
      draws.emplace_back(scramble(row_hashes[sample.rows[id]] + scramble(seed)), id);
    }
    std::ranges::sort(draws);
    if (draws.front().first == draws.back().first) continue;
    for (std::size_t k = 0; k < draws.size(); ++k) {
      dealt += k == 0 || draws[k].first != draws[k - 1].first ? 1 : 0;
      fold_of[draws[k].second] = dealt % folds;
    }
  }
  return fold_of;
}

double variance(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                               [&](double value) { return (value - mean) * (value - mean); }) /
         count;
}

}  // namespace

std::vector<std::uint64_t> hash_rows(const MatrixView& data, Indices order, const Team& team) {
  std::vector<std::uint64_t> hashes(order.size());
  const Index per_row = mean_row_length(data);
  team.for_ranges(std::ssize(order), 16, static_cast<double>(20 + (3 * per_row)),
                  [&](Index begin, Index end, int) {
                    RowReader reader(data);
                    for (Index i = begin; i < end; ++i) {
                      std::uint64_t hash = column_count(data) == 0 ? order[i] : 0;
                      for (const auto& [column, value] : reader.nonzeros(order[i])) {
                        hash += scramble(std::bit_cast<std::uint64_t>(value) + column);
                      }
                      hashes[i] = hash;
                    }
                  });
  return hashes;
}

Sigmoid calibrate(SvmType type, const SvmPenalty& penalty, const Sample& sample,
                  std::span<const std::uint64_t> row_hashes, Machine& full, smo::Solver& solver,
                  const smo::Session& session) {
  const std::vector<Index> fold_of = deal_folds(sample, row_hashes, session.options->seed);
  SmoOptions options = *session.options;
  const double loose = std::min(fold_slack * options.tolerance, 0.25);
  // With a small C or gamma, decision values differ by far less than the margin.
  const double reach = std::min(variance(full.decision_values), 1.0);
  options.tolerance = std::max(options.tolerance, loose * reach);
  // A limit that the full solve met must not keep a resumed fit from ever finishing.
  if (full.summary.status == Status::converged) options.max_iterations = -1;
  // A small fold ends in too few rounds for shrinking to repay its bookkeeping.
  options.shrinking = options.shrinking && std::ssize(sample.rows) > 3000;
  const Seed seed{full.state.values, penalty.C, &full.state};
  std::vector<double> values = full.decision_values;
  std::vector<Summary> summaries(folds);
  smo::for_each_problem(folds, std::ssize(sample.rows), options, *session.monitor, *session.team,
                        [&](smo::Session own) {
                          const Index fold =
                              std::exchange(own.problem_number, session.problem_number);
                          if (std::ranges::count(fold_of, fold) == 0) return;
                          own.rough = true;
                          Sample rest = sample;
                          for (std::size_t id = 0; id < fold_of.size(); ++id) {
                            if (fold_of[id] == fold) rest.weights[id] = 0;
                          }
                          Machine machine = fit_machine(type, penalty, rest, seed, solver, own);
                          for (std::size_t id = 0; id < fold_of.size(); ++id) {
                            if (fold_of[id] == fold)
                              values[id] = machine.has_margin ? machine.decision_values[id] : 0;
                          }
                          if (machine.has_margin) summaries[fold] = std::move(machine.summary);
                        });
  for (const Summary& summary : summaries) {
    if (summary.status == Status::converged || full.summary.status != Status::converged) continue;
    full.summary.status = summary.status;
    full.summary.message = "In a fold for the probabilities: " + summary.message;
  }
  return fit_sigmoid(values, sample.targets, sample.weights);
}

}  // namespace pyoptim::svm
