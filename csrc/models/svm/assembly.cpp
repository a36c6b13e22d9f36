#include "models/svm/assembly.hpp"

#include "base/errors.hpp"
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
  model.dual.resize(std::max<Index>(std::ssize(set.segments()) - 1, 1) * count);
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

void require_consistent(const SvmCoefficients& model) {
  const Index count = std::ssize(model.support);
  const Index classes = std::ssize(model.class_sizes);
  const auto plausible = [&](Index size) { return 0 <= size && size <= count; };
  const std::size_t sigmoids = model.sigmoid_slopes.size();
  require((is_classifier(model.type) ? classes >= 2 : classes == 1) &&
              std::ranges::all_of(model.class_sizes, plausible) &&
              std::ranges::all_of(model.support, [](Index row) { return row >= 0; }) &&
              std::reduce(model.class_sizes.begin(), model.class_sizes.end()) == count &&
              std::ssize(model.dual) == std::max<Index>(classes - 1, 1) * count &&
              std::ssize(model.intercepts) == std::max<Index>(pair_count(classes), 1) &&
              (model.precedence.empty() ||
               std::ranges::is_permutation(model.precedence, index_range(0, classes))) &&
              model.sigmoid_offsets.size() == sigmoids &&
              (sigmoids == 0 || std::cmp_equal(sigmoids, pair_count(classes))),
          "The parts of the model do not fit together; it has been altered.");
}

}  // namespace pyoptim::svm
