// A trained model that owns all it needs, whatever its family.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/linear_model.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

struct SvmCoefficients;

/// It never changes, so copies are cheap and any number of threads may use one at once. Results
/// have scikit-learn's signs and order. A call on one row stays on the calling thread, and
/// allocates nothing once an earlier such call has set memory aside; see docs/native.md.
class Model {
 public:
  class Body;
  explicit Model(std::shared_ptr<const Body> body) : body_(std::move(body)) {}

  [[nodiscard]] Index features() const;
  /// A classifier's labels, ascending. Otherwise empty.
  [[nodiscard]] std::span<const double> labels() const;
  /// The decision values of a row: one for each class if there are more than two, and else one.
  [[nodiscard]] Index outputs() const;

  /// Null for a kernel SVM.
  [[nodiscard]] const LinearModel* linear() const;
  /// Null for a linear model.
  [[nodiscard]] const SvmCoefficients* svm() const;

  /// For each row: its label, its target, or +1 for an inlier and -1 for an outlier.
  void predict(const MatrixView& queries, std::span<double> out, const Control& control = {}) const;
  [[nodiscard]] std::vector<double> predict(const MatrixView& queries) const;

  /// rows x outputs(). With two classes, a value above zero favours the second.
  void decision_values(const MatrixView& queries, std::span<double> out,
                       const Control& control = {}) const;

  /// rows x labels().size(), for logistic regression and for SVMs trained with probabilities.
  void probabilities(const MatrixView& queries, std::span<double> out,
                     const Control& control = {}) const;

  /// Replaces the file in one step. A kernel SVM is written in LIBSVM's format.
  /// Failures of the file system throw std::filesystem::filesystem_error.
  void save(const std::filesystem::path& path) const;

 private:
  std::shared_ptr<const Body> body_;
};

/// Reads what Model::save, Python's `save_libsvm_model` or LIBSVM wrote. LIBSVM's format does not
/// say how wide the data was, so without `features` it ends at the last feature that the file uses.
Model load_model(const std::filesystem::path& path, Index features = 0);

}  // namespace pyoptim
