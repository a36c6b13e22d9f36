#include "models/svm/assembly.hpp"

#include "models/svm/class_pairs.hpp"

namespace pyoptim::svm {

SvmFit assemble(const SvmOptions& options, const TrainingSet& set, std::span<const PairFit> pairs) {
  SvmFit fit;
  SvmCoefficients& model = fit.coefficients;
  model.type = options.type;
  std::vector<Index> places(set.order().size(), -1);
  for (const PairFit& pair : pairs) {
    for (const auto& [row, value] : pair.support) places[row] = 0;
    model.intercepts.push_back(pair.intercept);
    if (options.probability) {
      model.sigmoid_slopes.push_back(pair.sigmoid.slope);
      model.sigmoid_offsets.push_back(pair.sigmoid.offset);
    }
    fit.iterations.push_back(pair.summary.iterations);
    merge_into(fit.summary, pair.summary);
  }
  for (const Segment& segment : set.segments()) {
    model.class_sizes.push_back(0);
    for (Index row = segment.begin; row < segment.end; ++row) {
      if (places[row] < 0) continue;
      places[row] = std::ssize(model.support);
      model.support.push_back(set.order()[row]);
      ++model.class_sizes.back();
    }
  }
  const Index count = std::ssize(model.support);
  model.dual.resize(dual_row_count(std::ssize(set.segments())) * count);
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const Index first = set.machines()[pair].front();
    const Index second = set.machines()[pair].back();
    for (const auto& [row, value] : pairs[pair].support) {
      const Index line =
          row < set.segments()[first].end ? dual_row(first, second) : dual_row(second, first);
      model.dual[(line * count) + places[row]] = value;
    }
  }
  return fit;
}

}  // namespace pyoptim::svm
