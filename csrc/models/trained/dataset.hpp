// The checks on a Dataset, and its labels as class numbers.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "pyoptim/train.hpp"

namespace pyoptim::trained {

/// Refuses an empty X, and a y of another length.
void check_dataset(const Dataset& data, bool needs_targets = true);

/// The distinct labels, ascending.
std::vector<double> labels_of(std::span<const double> y);

/// The place of each of y among the labels.
template <class Number>
std::vector<Number> class_numbers(std::span<const double> y, std::span<const double> labels) {
  std::vector<Number> numbers;
  numbers.reserve(y.size());
  for (const double label : y) {
    // Counting has no branch to mispredict, so among a few labels it beats a search.
    const auto below = [=](double other) { return other < label; };
    const auto place = labels.size() <= 16
                           ? std::ranges::count_if(labels, below)
                           : std::ranges::partition_point(labels, below) - labels.begin();
    numbers.push_back(static_cast<Number>(place));
  }
  return numbers;
}

}  // namespace pyoptim::trained
