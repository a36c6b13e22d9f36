#include "models/svm/training_set.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "models/svm/class_pairs.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

TrainingSet::TrainingSet(std::span<const Index> labels, Index classes,
                         std::span<const double> row_weights) {
  const Index count = std::ssize(labels);
  require(classes <= max_classes, "y has ", classes, " classes, which make ", pair_count(classes),
          " one-vs-one pairs; the limit is ", max_classes, " classes. Is y a regression target?");
  require(row_weights.empty() || std::ssize(row_weights) == count, "There are ", row_weights.size(),
          " weights for ", count, " rows.");
  const auto weight = [&](Index row) { return row_weights.empty() ? 1 : row_weights[row]; };
  std::vector<Index> sizes(std::max<Index>(classes, 0));
  for (Index row = 0; row < count; ++row) {
    require(0 <= labels[row] && labels[row] < classes, "Row ", row, " has label ", labels[row],
            ", but there are ", classes, " classes.");
    require(weight(row) >= 0 && std::isfinite(weight(row)),
            "Weights must be finite and not negative; row ", row, " has ", weight(row), ".");
    sizes[labels[row]] += weight(row) > 0 ? 1 : 0;
  }
  Index total = 0;
  for (const Index size : sizes) {
    segments.push_back({total, total});
    total += size;
  }
  require(total > 0, "No row has a weight above zero.");
  order.resize(total);
  weights.resize(total);
  for (Index row = 0; row < count; ++row) {
    if (weight(row) == 0) continue;
    const Index place = segments[labels[row]].end++;
    order[place] = row;
    weights[place] = weight(row);
  }
}

}  // namespace pyoptim::svm
