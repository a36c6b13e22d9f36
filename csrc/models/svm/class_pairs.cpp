#include "models/svm/class_pairs.hpp"

#include <numeric>
#include <utility>

#include "base/errors.hpp"

namespace pyoptim::svm {

void require_consistent(const SvmCoefficients& model) {
  const Index count = std::ssize(model.support);
  const Index classes = std::ssize(model.class_sizes);
  const auto plausible = [&](Index size) { return 0 <= size && size <= count; };
  const std::size_t sigmoids = model.sigmoid_slopes.size();
  require((is_classifier(model.type) ? classes >= 2 : classes == 1) &&
              std::ranges::all_of(model.class_sizes, plausible) &&
              std::ranges::all_of(model.support, [](Index row) { return row >= 0; }) &&
              std::reduce(model.class_sizes.begin(), model.class_sizes.end()) == count &&
              std::ssize(model.dual) == dual_row_count(classes) * count &&
              std::ssize(model.intercepts) == std::max<Index>(pair_count(classes), 1) &&
              (model.precedence.empty() ||
               std::ranges::is_permutation(model.precedence, index_range(0, classes))) &&
              model.sigmoid_offsets.size() == sigmoids &&
              (sigmoids == 0 || std::cmp_equal(sigmoids, pair_count(classes))),
          "The parts of the model do not fit together; it has been altered.");
}

}  // namespace pyoptim::svm
