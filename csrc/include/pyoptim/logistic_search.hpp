// Logistic regression with its penalty chosen by cross-validation.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "pyoptim/linear.hpp"

namespace pyoptim {

struct LogisticSearch {
  /// Row numbers. A row that is listed twice counts twice.
  struct Split {
    std::span<const Index> training;
    std::span<const Index> test;
  };
  /// Means over the test rows by their own weights, without those of their classes. As in
  /// scikit-learn, the log-loss takes no probability as nearer to 0 or 1 than 2^-52.
  enum class Score : std::uint8_t { accuracy, negated_log_loss };
  /// Scores a model on a split's test rows; more is better. Only the calling thread calls it.
  using Scorer =
      std::function<double(const LinearModel& model, Index split, double C, double l1_ratio)>;

  std::span<const Split> splits;
  /// In any order. They replace `C` and `l1_ratio` of the options.
  std::span<const double> Cs;
  std::span<const double> l1_ratios;
  std::variant<Score, Scorer> score = Score::accuracy;
  /// From the best mean score, go down to the smallest C within one standard error of it.
  bool within_one_error = false;
  /// Otherwise the result is the mean over the splits of their chosen models, Cs and ratios. Each
  /// split then chooses its own best, unless `within_one_error` is set.
  bool refit = true;
};

struct LogisticSearchFit {
  /// By split, then by ratio, then by C, each in the order given.
  std::vector<LinearFit> candidates;
  std::vector<double> scores;
  double C = 0;
  double l1_ratio = 0;
  /// Without a refit, its summary merges those of the models in the mean.
  LinearFit chosen;
};

/// Each split walks a warm-started path on the one matrix, with weights of zero for the rows that
/// it leaves out. The refit is sure of 30% of `control.max_seconds`.
LogisticSearchFit search_logistic(const LinearData& data, const LinearOptions& options,
                                  const LogisticSearch& search, const Control& control = {});

}  // namespace pyoptim
