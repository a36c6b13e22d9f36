// From sums over each class's support vectors to a value for each pair.
#pragma once

#include <span>
#include <vector>

#include "kernel/cached_kernel.hpp"
#include "models/svm/class_pairs.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

/// A "group" is a class's support vectors, or all of them where there is just one pair. A query
/// has a sum for each group and each line of the dual coefficients: entry `group * lines + line`.
struct Readout {
  explicit Readout(const SvmCoefficients& model)
      : lines(std::max<Index>(std::ssize(model.class_sizes) - 1, 1)) {
    Index begin = 0;
    for (const Index size : model.class_sizes) {
      groups.push_back({begin, begin + size});
      begin += size;
    }
    if (lines == 1) groups = {{0, begin}};
  }

  [[nodiscard]] Index sum_count() const { return std::ssize(groups) * lines; }

  /// values[pair] = starts[pair] + scale * the pair's sums
  void combine(const double* sums, double scale, std::span<const double> starts,
               double* values) const {
    if (lines == 1) values[0] = starts[0] + (scale * sums[0]);
    for_each_pair(std::ssize(groups), [&](Index pair, Index first, Index second) {
      values[pair] = starts[pair] + (scale * (sums[(first * lines) + dual_row(first, second)] +
                                              sums[(second * lines) + dual_row(second, first)]));
    });
  }

  /// `starts` plus, for each pair, `reduce(a line's coefficients, a group)` over its two groups.
  template <class Reduce>
  [[nodiscard]] std::vector<double> over_pairs(const SvmCoefficients& model,
                                               std::vector<double> starts,
                                               const Reduce& reduce) const {
    std::vector<double> sums;
    for (const Segment& group : groups) {
      for (Index line = 0; line < lines; ++line) {
        sums.push_back(reduce(model.dual.data() + (line * model.support.size()), group));
      }
    }
    combine(sums.data(), 1, starts, starts.data());
    return starts;
  }

  Index lines;
  std::vector<Segment> groups;
};

}  // namespace pyoptim::svm
