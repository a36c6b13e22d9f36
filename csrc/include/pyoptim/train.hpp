// The short way from data to a model. The `fit_` functions underneath offer more: paths, grids,
// warm starts and raw coefficients.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "pyoptim/lasso.hpp"
#include "pyoptim/least_squares.hpp"
#include "pyoptim/linear.hpp"
#include "pyoptim/model.hpp"
#include "pyoptim/sgd.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim {

// NOLINTBEGIN(readability-redundant-member-init): so that callers may leave these members out

/// It is read during the call, and not kept.
struct Dataset {
  MatrixView X;
  /// Targets, or labels, which may be any whole numbers. Empty for a one-class SVM.
  std::span<const double> y = {};
  /// Empty for ones.
  std::span<const double> weights = {};
};

struct Trained {
  Model model;
  Summary summary;
};

/// A kernel of the caller's own. It gets two whole rows, and runs on the calling thread alone.
using RowKernel = std::function<double(std::span<const double> x, std::span<const double> z)>;

/// The defaults are those of the Python estimators.
struct SvmSettings {
  SvmType type = SvmType::c_svc;
  KernelType kernel = KernelType::rbf;
  /// If set, it replaces the kernel, and the model keeps it.
  RowKernel own_kernel = {};
  /// Without one, scaled_gamma().
  std::optional<double> gamma = {};
  int degree = 3;
  double coef0 = 0;
  double C = 1;
  double nu = 0.5;
  double epsilon = 0.1;
  bool probability = false;
  SmoOptions solver = {};
};

// NOLINTEND(readability-redundant-member-init)

[[nodiscard]] Trained train_svm(const Dataset& data, const SvmSettings& settings = {},
                                const Control& control = {});

[[nodiscard]] Trained train_least_squares(const Dataset& data,
                                          const LeastSquaresOptions& options = {},
                                          const Control& control = {});

/// The Lasso, or with an `l1_ratio` below 1 the elastic net.
[[nodiscard]] Trained train_lasso(const Dataset& data, const LassoOptions& options = {},
                                  const Control& control = {});

/// Logistic regression or a linear SVM. The loss says which, and whether y holds labels.
[[nodiscard]] Trained train_linear(const Dataset& data, const LinearOptions& options = {},
                                   const Control& control = {});

/// The loss says whether y holds labels.
[[nodiscard]] Trained train_sgd(const Dataset& data, const SgdOptions& options = {},
                                const Control& control = {});

}  // namespace pyoptim
