// Kernel support vector machines.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/kernel.hpp"
#include "pyoptim/matrix.hpp"
#include "pyoptim/smo.hpp"

namespace pyoptim {

/// One-vs-one needs a machine for each pair of classes.
inline constexpr Index max_classes = 4096;

struct SvmOptions {
  Kernel kernel;
  /// If set, it replaces the kernel, and the data is not read.
  KernelCallback kernel_callback;
  double C = 1;
  SmoOptions solver;
};

/// A fitted machine in LIBSVM's arrangement. Pairs of classes come in the order (0, 1), (0, 2),
/// ..., (1, 2), ..., and a positive decision value votes for a pair's first class.
struct SvmCoefficients {
  /// Rows of the training data, grouped by class.
  std::vector<Index> support;
  /// How many of them each class has.
  std::vector<Index> class_sizes;
  /// (classes - 1) x support, by rows. In pair (i, j), class i reads row j - 1 and class j row i.
  std::vector<double> dual;
  /// One for each pair.
  std::vector<double> intercepts;
};

struct SvmFit {
  SvmCoefficients coefficients;
  /// Over all pairs: the worst status and KKT violation, and the sum of the dual objectives.
  Summary summary;
  /// One for each pair.
  std::vector<Index> iterations;
};

/// Trains a C-SVC on labels from 0 to `classes - 1`. Row i's bound is C * weights[i], or C if
/// there are no weights. A row of weight 0 is left out, and a class of such rows never wins.
SvmFit fit_svc(const MatrixView& data, std::span<const Index> labels, Index classes,
               std::span<const double> weights, const SvmOptions& options,
               const Control& control = {});

/// Applies a fitted machine. Several threads may use one at once. A row's results do not depend on
/// the rows beside it, and each decision value has the sign that float64 gives it.
class SvmPredictor {
 public:
  /// Row i of `support_vectors` is training row `support[i]`; the view must outlive this object.
  /// With a precomputed kernel it is not read, and queries have a column for each training row.
  /// Decision values come within `accuracy` of their float64 values.
  SvmPredictor(const Kernel& kernel, const MatrixView& support_vectors,
               SvmCoefficients coefficients, double accuracy);
  SvmPredictor(SvmPredictor&&) noexcept;
  SvmPredictor& operator=(SvmPredictor&&) noexcept;
  ~SvmPredictor();

  [[nodiscard]] Index classes() const;
  [[nodiscard]] Index pairs() const;

  /// rows x pairs()
  void decision_values(const MatrixView& queries, std::span<double> out,
                       const Control& control = {}) const;

  /// rows x classes(): each class's votes, plus less than a third for its summed decision values.
  void class_scores(const MatrixView& queries, std::span<double> out,
                    const Control& control = {}) const;

  /// The class with the most votes, and the first of them in a tie.
  void predict(const MatrixView& queries, std::span<Index> out, const Control& control = {}) const;

  /// pairs() x features, by rows: the weights that a linear kernel amounts to.
  [[nodiscard]] std::vector<double> linear_weights() const;

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
};

}  // namespace pyoptim
