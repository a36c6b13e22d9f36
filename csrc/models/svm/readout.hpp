// From sums over each class's support vectors to a value for each pair.
#pragma once

#include <span>
#include <vector>

#include "kernel/segment.hpp"
#include "models/svm/class_pairs.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

/// A "group" is a class's support vectors, or all of them where there is just one pair. A query
/// has a sum for each group and each line of the dual coefficients: entry `group * lines + line`.
struct Readout {
  explicit Readout(const SvmCoefficients& model)
      : lines(dual_row_count(std::ssize(model.class_sizes))) {
    Index begin = 0;
    for (const Index size : model.class_sizes) {
      groups.push_back({begin, begin + size});
      begin += size;
    }
    if (lines == 1) groups = {{0, begin}};
  }

  [[nodiscard]] Index sum_count() const { return std::ssize(groups) * lines; }

  /// values[pair] = starts[pair] + the pair's sums
  void combine(const double* sums, std::span<const double> starts, double* values) const {
    if (lines == 1) values[0] = starts[0] + sums[0];
    for_each_pair(std::ssize(groups), [&](Index pair, Index first, Index second) {
      values[pair] = starts[pair] + (sums[(first * lines) + dual_row(first, second)] +
                                     sums[(second * lines) + dual_row(second, first)]);
    });
  }

  /// Calls `visit(pair, terms)` with each pair's support vectors and their non-zero coefficients.
  template <class Visit>
  void for_each_expansion(const SvmCoefficients& model, const Visit& visit) const {
    std::vector<std::pair<Index, double>> terms;
    const auto add = [&](Segment group, Index line) {
      for (Index j = group.begin; j < group.end; ++j) {
        const double coefficient = model.dual[(line * model.support.size()) + j];
        if (coefficient != 0) terms.emplace_back(j, coefficient);
      }
    };
    if (lines == 1) {
      add(groups[0], 0);
      visit(0, terms);
    }
    for_each_pair(std::ssize(groups), [&](Index pair, Index first, Index second) {
      terms.clear();
      add(groups[first], dual_row(first, second));
      add(groups[second], dual_row(second, first));
      visit(pair, terms);
    });
  }

  Index lines;
  std::vector<Segment> groups;
};

}  // namespace pyoptim::svm
