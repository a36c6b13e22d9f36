// The five machines, each as a problem for SMO.
#pragma once

#include <algorithm>
#include <vector>

#include "pyoptim/svm.hpp"
#include "solvers/smo/solver.hpp"

namespace pyoptim::svm {

/// The rows of one machine: a pair of classes, or all rows.
struct Sample {
  std::vector<Index> rows;      ///< of the kernel, ascending
  std::vector<double> targets;  ///< +1 and -1 for a classifier
  std::vector<double> weights;  ///< a row of weight 0 only has its decision value worked out
};

/// Where to start: values for the sample's rows under another C, or none.
struct Seed {
  std::vector<double> values;
  double C = 1;
  /// The state that they were taken from, if it is still known.
  const smo::State* base = nullptr;
};

/// The decision function is scale * (sum of state.values K) + intercept, on centred rows.
struct Machine {
  smo::State state;
  double scale = 1;
  double intercept = 0;
  Summary summary;
  /// False for a nu-SVC whose classes leave no margin, which has no decision function.
  bool has_margin = true;
  /// Of each of the sample's rows, to within the tiles' rounding.
  std::vector<double> decision_values;
};

/// Refuses values out of range.
void validate(SvmType type, const SvmPenalty& penalty);

/// The largest nu that a nu-SVC can have on classes of those total weights.
constexpr double largest_nu(double first, double second) {
  return 2 * std::min(first, second) / (first + second);
}

Machine fit_machine(SvmType type, const SvmPenalty& penalty, const Sample& sample, const Seed& seed,
                    smo::Solver& solver, const smo::Session& session);

}  // namespace pyoptim::svm
