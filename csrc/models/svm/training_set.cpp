#include "models/svm/training_set.hpp"

#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "models/svm/class_pairs.hpp"

namespace pyoptim::svm {

TrainingSet::TrainingSet(SvmType type, const SvmData& data, std::span<const SvmTrial> trials)
    : type_(type), data_(data), rows_(row_count(data.features)) {
  if (!is_classifier(type)) {
    data_.labels = {};
    data_.classes = 1;
    machines_ = {{0}};
  }
  check_data();
  for (const SvmTrial& trial : trials) check_weights(trial.weights);
  std::vector<std::vector<Index>> members(data_.classes);
  for (Index row = 0; row < rows_; ++row) {
    const auto uses_row = [&](const SvmTrial& trial) { return weight(trial.weights, row) > 0; };
    if (std::ranges::any_of(trials, uses_row)) members[label(row)].push_back(row);
  }
  for (const std::vector<Index>& rows : members) {
    segments_.push_back({std::ssize(order_), std::ssize(order_) + std::ssize(rows)});
    order_.insert(order_.end(), rows.begin(), rows.end());
  }
  for_each_pair(data_.classes,
                [&](Index, Index first, Index second) { machines_.push_back({first, second}); });
}

void TrainingSet::check_data() const {
  const Index classes = data_.classes;
  require(classes <= max_classes, "y has ", classes, " classes, which make ", pair_count(classes),
          " one-vs-one pairs; the limit is ", max_classes, " classes. Is y a regression target?");
  require(classes >= 1, "There are no classes.");
  if (type_ == SvmType::one_class) return;
  const auto given = is_classifier(type_) ? data_.labels.size() : data_.targets.size();
  require(std::cmp_equal(given, rows_), "X has ", rows_, " rows, but y has ", given, ".");
  for (Index row = 0; row < rows_; ++row) {
    require(0 <= label(row) && label(row) < classes, "Row ", row, " has label ", label(row),
            ", but there are ", classes, " classes.");
    const double target = is_classifier(type_) ? 0 : data_.targets[row];
    require_finite_target(target, row);
    require(std::abs(target) < 1e100, "Input y is so large at row ", row, " that it overflows.");
  }
}

void TrainingSet::check_weights(const SvmWeights& weights) const {
  for (const auto& [given, wanted] :
       {std::pair(weights.rows, rows_), {weights.classes, data_.classes}}) {
    require(given.empty() || std::ssize(given) == wanted, "Expected ", wanted, " weights; got ",
            given.size(), ".");
    for (const double value : given) {
      require(value >= 0 && std::isfinite(value), "Weights must be finite and not negative; got ",
              value, ".");
    }
  }
}

double TrainingSet::weight(const SvmWeights& weights, Index row) const {
  return (weights.rows.empty() ? 1 : weights.rows[row]) *
         (weights.classes.empty() ? 1 : weights.classes[label(row)]);
}

void TrainingSet::require_solvable(const SvmWeights& weights,
                                   std::span<const SvmPenalty> penalties) const {
  std::vector<double> totals(data_.classes);
  for (const Index row : order_) totals[label(row)] += weight(weights, row);
  std::erase(totals, 0.0);
  require(!totals.empty(), "No row has a weight above zero.");
  require(
      totals.size() >= 2 || !is_classifier(type_),
      "The number of classes has to be greater than one; got 1 class with a weight above zero.");
  if (type_ != SvmType::nu_svc) return;
  const auto [lightest, heaviest] = std::ranges::minmax(totals);
  const double largest = largest_nu(lightest, heaviest);
  for (const SvmPenalty& penalty : penalties) {
    require(penalty.nu <= largest * (1 + 1e-12), "The specified nu is infeasible: nu=", penalty.nu,
            ", but with classes of total weight ", lightest, " and ", heaviest,
            " the largest feasible nu is ", largest, ".");
  }
}

Sample TrainingSet::sample(const Classes& classes, const SvmWeights& weights) const {
  Sample sample;
  Index most = 0;
  for (const Index own : classes) most += segments_[own].size();
  sample.rows.reserve(most);
  sample.targets.reserve(most);
  sample.weights.reserve(most);
  for (const Index own : classes) {
    const double sign = own == classes.front() ? 1 : -1;
    const bool regression = !is_classifier(type_) && type_ != SvmType::one_class;
    for (Index row = segments_[own].begin; row < segments_[own].end; ++row) {
      const double share = weight(weights, order_[row]);
      if (share == 0) continue;
      sample.rows.push_back(row);
      sample.targets.push_back(regression ? data_.targets[order_[row]] : sign);
      sample.weights.push_back(share);
    }
  }
  return sample;
}

std::vector<double> TrainingSet::earlier_values(const SvmCoefficients& model,
                                                const Classes& classes,
                                                const Sample& sample) const {
  std::vector<double> values(sample.rows.size());
  const auto place = [&](Index row) { return std::pair(label(row), row); };
  for (const Index own : classes) {
    const Index other = classes.front() + classes.back() - own;
    const Index line = classes.size() == 2 ? dual_row(own, other) : 0;
    const Index begin = std::reduce(model.class_sizes.begin(), model.class_sizes.begin() + own);
    for (Index j = begin; j < begin + model.class_sizes[own]; ++j) {
      const auto found = std::ranges::lower_bound(sample.rows, std::pair(own, model.support[j]), {},
                                                  [&](Index row) { return place(order_[row]); });
      if (found == sample.rows.end() || order_[*found] != model.support[j]) continue;
      values[found - sample.rows.begin()] = model.dual[(line * model.support.size()) + j];
    }
  }
  return values;
}

}  // namespace pyoptim::svm
