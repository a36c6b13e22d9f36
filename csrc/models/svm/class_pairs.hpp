// The bookkeeping of one-vs-one.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/arithmetic.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

constexpr bool is_classifier(SvmType type) {
  return type == SvmType::c_svc || type == SvmType::nu_svc;
}

/// Whether a machine's coefficients sum to zero.
constexpr bool is_balanced(SvmType type) { return type != SvmType::one_class; }

constexpr Index pair_count(Index classes) { return classes * (classes - 1) / 2; }

/// The place of a pair in LIBSVM's order, where `first < second`.
constexpr Index pair_number(Index classes, Index first, Index second) {
  return pair_count(classes) - pair_count(classes - first) + (second - first - 1);
}

/// The rows of the dual coefficients. A machine with one class has one too.
constexpr Index dual_row_count(Index classes) { return std::max<Index>(classes - 1, 1); }

/// The row of the dual coefficients that class `own` reads in its pair with `other`.
constexpr Index dual_row(Index own, Index other) { return other > own ? other - 1 : other; }

/// Calls `visit(pair, first, second)` in LIBSVM's order.
template <class Visit>
void for_each_pair(Index classes, const Visit& visit) {
  Index pair = 0;
  for (Index first = 0; first < classes; ++first) {
    for (Index second = first + 1; second < classes; ++second) visit(pair++, first, second);
  }
}

/// Refuses coefficients whose parts do not fit together.
void require_consistent(const SvmCoefficients& model);

inline std::vector<Index> precedence_of(const SvmCoefficients& model) {
  return model.precedence.empty() ? index_range(0, std::ssize(model.class_sizes))
                                  : model.precedence;
}

/// Each class's votes. A value of zero goes to the second class, as in LIBSVM.
inline void count_votes(const double* values, std::span<double> votes) {
  std::ranges::fill(votes, 0.0);
  for_each_pair(std::ssize(votes), [&](Index pair, Index first, Index second) {
    const double won = values[pair] > 0 ? 1 : 0;
    votes[first] += won;
    votes[second] += 1 - won;
  });
}

/// Votes plus a confidence that stays within a third, so that it can only break ties.
inline void score_classes(const double* values, std::span<double> scores,
                          std::span<double> confidences) {
  std::ranges::fill(confidences, 0.0);
  for_each_pair(std::ssize(scores), [&](Index pair, Index first, Index second) {
    confidences[first] += values[pair];
    confidences[second] -= values[pair];
  });
  count_votes(values, scores);
  for (std::size_t c = 0; c < scores.size(); ++c) {
    scores[c] += confidences[c] / (3 * (std::abs(confidences[c]) + 1));
  }
}

}  // namespace pyoptim::svm
