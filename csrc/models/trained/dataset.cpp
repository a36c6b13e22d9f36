#include "models/trained/dataset.hpp"

#include <cmath>
#include <set>

#include "base/errors.hpp"

namespace pyoptim::trained {

void check_dataset(const Dataset& data, bool needs_targets) {
  const Index rows = row_count(data.X);
  require(rows > 0 && column_count(data.X) > 0, "X must have at least one row and one column.");
  require(!needs_targets || std::ssize(data.y) == rows, "X has ", rows, " rows, but y has ",
          data.y.size(), ".");
}

std::vector<double> labels_of(std::span<const double> y) {
  std::set<double> labels;
  std::vector<double> first_few;  // spares most rows the search
  for (const double label : y) {
    if (std::ranges::count(first_few, label) > 0) continue;
    require(std::isfinite(label) && label == std::floor(label),
            "Labels must be whole numbers, but y holds ", label, ". Is it a regression target?");
    if (labels.insert(label).second && first_few.size() < 16) first_few.push_back(label);
  }
  require(labels.size() >= 2, "The number of classes has to be greater than one; got 1 class.");
  return {labels.begin(), labels.end()};
}

}  // namespace pyoptim::trained
