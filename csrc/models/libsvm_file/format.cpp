#include "models/libsvm_file/format.hpp"

#include "models/svm/class_pairs.hpp"

namespace pyoptim::libsvm_file {

Reordered reorder_classes(const SvmCoefficients& model, Indices order) {
  const Index classes = std::ssize(order);
  const Index count = std::ssize(model.support);
  Reordered result{model, {}};
  SvmCoefficients& out = result.coefficients;
  out.precedence.clear();
  std::vector<Index> starts(classes);
  std::exclusive_scan(model.class_sizes.begin(), model.class_sizes.end(), starts.begin(), Index{0});
  for (Index own = 0; own < classes; ++own) {
    out.class_sizes[own] = model.class_sizes[order[own]];
    for (const Index from :
         index_range(starts[order[own]], starts[order[own]] + out.class_sizes[own])) {
      const Index to = std::ssize(result.old_places);
      result.old_places.push_back(from);
      out.support[to] = model.support[from];
      if (classes == 1) continue;
      for (Index other = 0; other < classes; ++other) {
        if (other == own) continue;
        // A pair whose classes change places changes sign.
        const double sign = (own < other) == (order[own] < order[other]) ? 1 : -1;
        out.dual[(svm::dual_row(own, other) * count) + to] =
            sign * model.dual[(svm::dual_row(order[own], order[other]) * count) + from];
      }
    }
  }
  svm::for_each_pair(classes, [&](Index pair, Index first, Index second) {
    const auto [low, high] = std::minmax(order[first], order[second]);
    const Index from = svm::pair_number(classes, low, high);
    const double sign = order[first] == low ? 1 : -1;
    out.intercepts[pair] = sign * model.intercepts[from];
    if (model.sigmoid_slopes.empty()) return;
    out.sigmoid_slopes[pair] = model.sigmoid_slopes[from];
    out.sigmoid_offsets[pair] = sign * model.sigmoid_offsets[from];
  });
  return result;
}

}  // namespace pyoptim::libsvm_file
