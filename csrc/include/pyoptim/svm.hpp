// Kernel support vector machines.
#pragma once

#include <cstdint>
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

enum class SvmType : std::uint8_t { c_svc, nu_svc, one_class, epsilon_svr, nu_svr };

/// A fitted machine in LIBSVM's arrangement. Pairs of classes come in the order (0, 1), (0, 2),
/// ..., (1, 2), ..., and a positive decision value votes for a pair's first class. Regression and
/// one-class machines have one class and one "pair".
struct SvmCoefficients {
  SvmType type = SvmType::c_svc;
  /// Rows of the training data, grouped by class.
  std::vector<Index> support;
  /// How many of them each class has.
  std::vector<Index> class_sizes;
  /// (classes - 1) x support, by rows. In pair (i, j), class i reads row j - 1 and class j row i.
  std::vector<double> dual;
  /// One for each pair.
  std::vector<double> intercepts;
  /// Empty, or one for each pair, whose first class has probability 1 / (1 + exp(slope f +
  /// offset)).
  std::vector<double> sigmoid_slopes;
  std::vector<double> sigmoid_offsets;
  /// The classes in the order in which they win ties. Empty for their own order.
  std::vector<Index> precedence;
};

/// A row's bound is multiplied by its own weight and its class's. Either may be empty for all ones.
/// A row of weight 0 is left out, and a class of such rows never wins.
struct SvmWeights {
  std::span<const double> rows;
  std::span<const double> classes;
};

struct SvmData {
  MatrixView features;
  /// For classifiers: from 0 to `classes - 1`.
  std::span<const Index> labels;
  Index classes = 1;
  /// For regression.
  std::span<const double> targets;
};

/// Each type reads the ones in its own problem.
struct SvmPenalty {
  double C = 1;
  double nu = 0.5;
  double epsilon = 0.1;
};

struct SvmOptions {
  SvmType type = SvmType::c_svc;
  Kernel kernel;
  /// If set, it replaces the kernel, and the features are only counted.
  KernelCallback kernel_callback;
  SvmPenalty penalty;
  /// Calibrates a classifier on five folds, drawn from `solver.seed`.
  bool probability = false;
  SmoOptions solver;
  /// An earlier fit to start from, if it has the same type and classes, and the C that it had.
  /// Any start leads to the same optimum.
  const SvmCoefficients* start = nullptr;
  double start_C = 1;
  /// For fits that will only be scored. They skip the float64 check where rounding is estimated at
  /// under half the tolerance, so their optimality may be off by that much.
  bool rough = false;
};

struct SvmFit {
  SvmCoefficients coefficients;
  /// Over all pairs: the worst status and KKT violation, and the sum of the dual objectives.
  Summary summary;
  /// One for each pair.
  std::vector<Index> iterations;
};

SvmFit fit_svm(const SvmData& data, const SvmWeights& weights, const SvmOptions& options,
               const Control& control = {});

/// A gamma with the rows to train on, such as one fold's.
struct SvmTrial {
  double gamma = 1;
  SvmWeights weights;
};

/// Fits each trial with each penalty, in place of the options' own: fit `t * penalties.size() + p`.
/// Trials with one gamma share kernel values, and each fit starts from that of the penalty before.
std::vector<SvmFit> fit_svm_grid(const SvmData& data, std::span<const SvmTrial> trials,
                                 std::span<const SvmPenalty> penalties, const SvmOptions& options,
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

  /// The class with the most votes, and in a tie the one that has precedence.
  /// A one-class machine gives 0 for an inlier and 1 for an outlier.
  void predict(const MatrixView& queries, std::span<Index> out, const Control& control = {}) const;

  /// rows x classes(), for a classifier fitted with probabilities.
  void probabilities(const MatrixView& queries, std::span<double> out,
                     const Control& control = {}) const;

  /// pairs() x features, by rows: the weights that a linear kernel amounts to.
  [[nodiscard]] std::vector<double> linear_weights() const;

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
};

}  // namespace pyoptim
