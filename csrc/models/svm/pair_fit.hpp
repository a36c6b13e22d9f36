// One machine of a fit, along a path of penalties, wherever its rows live.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/svm/assembly.hpp"

namespace pyoptim::svm {

/// What all machines of a fit share.
struct FitContext {
  const SvmOptions* options;
  const TrainingSet* set;
  /// Only for probabilities; see hash_rows().
  std::span<const std::uint64_t> row_hashes;
};

/// Refuses values out of range.
void validate(const SvmOptions& options, std::span<const SvmTrial> trials,
              std::span<const SvmPenalty> penalties);

/// One fit for each penalty, each started from the one before.
std::vector<PairFit> fit_pair(const FitContext& context, const Classes& classes,
                              const SvmWeights& weights, std::span<const SvmPenalty> penalties,
                              smo::Solver& solver, smo::Session session);

}  // namespace pyoptim::svm
