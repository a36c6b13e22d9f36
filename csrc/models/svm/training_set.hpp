// The rows that take part in a fit, grouped by class.
#pragma once

#include <span>
#include <vector>

#include "kernel/segment.hpp"
#include "models/svm/formulations.hpp"

namespace pyoptim::svm {

/// The classes that one machine is fitted on: two, or the only one.
using Classes = std::vector<Index>;

class TrainingSet {
 public:
  /// Checks the data and weights, and leaves out rows that weigh nothing in every trial.
  TrainingSet(SvmType type, const SvmData& data, std::span<const SvmTrial> trials);

  /// The caller's number of each kernel row.
  [[nodiscard]] Indices order() const { return order_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<Classes>& machines() const { return machines_; }

  /// Refuses weights that leave too few classes, or that make a nu-SVC infeasible.
  void require_solvable(const SvmWeights& weights, std::span<const SvmPenalty> penalties) const;

  /// The rows of those classes that have a weight.
  [[nodiscard]] Sample sample(const Classes& classes, const SvmWeights& weights) const;

  /// An earlier fit's coefficient for each row of the sample.
  [[nodiscard]] std::vector<double> earlier_values(const SvmCoefficients& model,
                                                   const Classes& classes,
                                                   const Sample& sample) const;

 private:
  [[nodiscard]] Index label(Index row) const {
    return data_.labels.empty() ? 0 : data_.labels[row];
  }
  [[nodiscard]] double weight(const SvmWeights& weights, Index row) const;
  void check_data() const;
  void check_weights(const SvmWeights& weights) const;

  SvmType type_;
  SvmData data_;
  Index rows_;
  std::vector<Index> order_;
  std::vector<Segment> segments_;
  std::vector<Classes> machines_;
};

}  // namespace pyoptim::svm
