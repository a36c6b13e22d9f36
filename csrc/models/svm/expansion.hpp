// Decision values of a fitted machine: sums of kernel values over its support vectors.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "base/errors.hpp"
#include "base/team.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::svm {

/// Takes a query's row number and its decision values, on any thread.
using Sink = std::function<void(Index row, const double* values, int worker)>;

/// Takes one query at a time, on one thread at a time, in memory that it keeps.
class RowEvaluator {
 public:
  virtual ~RowEvaluator() = default;

  /// The same values that Expansion::evaluate gives. They last until the next call.
  virtual const double* values(const MatrixView& queries, Index row, double accuracy) = 0;
};

class Expansion {
 public:
  virtual ~Expansion() = default;

  /// Hands each query to the sink once. Values have the right sign, and come within `accuracy`.
  virtual void evaluate(const MatrixView& queries, double accuracy, const Team& team,
                        const Sink& sink) const = 0;

  [[nodiscard]] virtual std::unique_ptr<RowEvaluator> row_evaluator() const = 0;
};

inline void require_finite_values(std::span<const double> values, Index row) {
  require(std::isfinite(std::reduce(values.begin(), values.end())),
          "The decision function overflows on row ", row, " of X. Scale the data.");
}

// What these are given must outlive them.
std::unique_ptr<Expansion> kernel_expansion(const Kernel& kernel, const MatrixView& support_vectors,
                                            const SvmCoefficients& model, const Team& team);
std::unique_ptr<Expansion> precomputed_expansion(const SvmCoefficients& model);
std::unique_ptr<Expansion> linear_expansion(const MatrixView& support_vectors,
                                            const SvmCoefficients& model);

/// pairs x features, by rows.
std::vector<double> linear_weights(const MatrixView& support_vectors, const SvmCoefficients& model);

}  // namespace pyoptim::svm
