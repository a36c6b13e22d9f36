// Kernel SVMs behind Model.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "linalg/row_reader.hpp"
#include "models/trained/body.hpp"
#include "models/trained/stored_svm.hpp"

namespace pyoptim::trained {
namespace {

class SvmBody final : public Model::Body {
 public:
  SvmBody(Index features, std::vector<double> labels, StoredSvm stored)
      : Body(features, std::move(labels)),
        stored_(std::move(stored)),
        predictor_(stored_.machine.kernel, support_vectors(), coefficients_to_apply(),
                   stored_.tolerance / 2) {}

  [[nodiscard]] const SvmCoefficients* svm() const override {
    return &stored_.machine.coefficients;
  }

  [[nodiscard]] bool takes_wider() const override {
    // A file names only the training rows that became support vectors.
    return stored_.sparse && stored_.machine.kernel.type == KernelType::precomputed;
  }

  [[nodiscard]] std::span<const double> answers() const override {
    static constexpr std::array<double, 2> inlier_or_outlier{1, -1};
    if (svm()->type == SvmType::one_class) return inlier_or_outlier;
    return labels;
  }

  void classify(const MatrixView& queries, std::span<Index> out,
                const Control& control) const override {
    if (svm()->sigmoid_slopes.empty()) {
      apply(&SvmPredictor::predict, queries, out, control);
      return;
    }
    const Index classes = std::ssize(labels);
    Scratch<double, 1024> chances(std::ssize(out) * classes);
    probabilities(queries, chances.values(), control);
    for (Index row = 0; row < std::ssize(out); ++row) {
      const auto own = chances.values().subspan(row * classes, classes);
      out[row] = std::ranges::max_element(own) - own.begin();
    }
  }

  void decision_values(const MatrixView& queries, std::span<double> out,
                       const Control& control) const override {
    apply(labels.size() > 2 ? &SvmPredictor::class_scores : &SvmPredictor::decision_values, queries,
          out, control);
    if (labels.size() == 2) std::ranges::transform(out, out.begin(), std::negate());
  }

  void probabilities(const MatrixView& queries, std::span<double> out,
                     const Control& control) const override {
    apply(&SvmPredictor::probabilities, queries, out, control);
  }

  void save(const std::filesystem::path& path) const override {
    require(!stored_.own_kernel, "LIBSVM's format cannot hold a kernel of your own.");
    LibsvmModel file = stored_.machine;  // NOLINT(*-slicing): the vectors go as a view
    file.labels.clear();
    for (const double label : labels) {
      using Limits = std::numeric_limits<std::int32_t>;
      require(Limits::min() <= label && label <= Limits::max(),
              "LIBSVM's format holds only 32-bit labels, not ", label, ".");
      file.labels.push_back(static_cast<std::int32_t>(label));
    }
    save_libsvm_model(path, file, support_vectors());
  }

 private:
  template <class T>
  using Method = void (SvmPredictor::*)(const MatrixView&, std::span<T>, const Control&) const;

  [[nodiscard]] MatrixView support_vectors() const {
    if (stored_.sparse) return stored_.machine.support_vectors(features);
    const std::vector<double>& values = stored_.machine.values;
    return DenseView<double>{values.data(), std::ssize(values) / features, features};
  }

  /// The caller's kernel is applied as a precomputed one with a column for each support vector.
  [[nodiscard]] SvmCoefficients coefficients_to_apply() const {
    SvmCoefficients model = stored_.machine.coefficients;
    if (stored_.own_kernel) model.support = index_range(0, std::ssize(model.support));
    return model;
  }

  template <class T>
  void apply(Method<T> method, const MatrixView& queries, std::span<T> out,
             const Control& control) const {
    if (!stored_.own_kernel) {
      (predictor_.*method)(queries, out, control);
      return;
    }
    const Team team(control);
    const std::span<const double> vectors = stored_.machine.values;
    std::vector<double> values(svm()->support.size());
    RowReader reader(queries);
    for (Index row = 0; row < row_count(queries); ++row) {
      team.poll();
      const std::span<const double> query(reader.dense(row), features);
      for (Index j = 0; j < std::ssize(values); ++j) {
        values[j] = stored_.own_kernel(query, vectors.subspan(j * features, features));
        require(std::isfinite(values[j]), "The kernel returned ", values[j], " on row ", row, ".");
      }
      const Index width = std::ssize(out) / row_count(queries);
      (predictor_.*method)(DenseView<double>{values.data(), 1, std::ssize(values)},
                           out.subspan(row * width, width), control);
    }
  }

  StoredSvm stored_;
  SvmPredictor predictor_;
};

}  // namespace

Model svm_model(Index features, std::vector<double> labels, StoredSvm stored) {
  return Model(std::make_shared<SvmBody>(features, std::move(labels), std::move(stored)));
}

Model load_svm(const std::filesystem::path& path, Index features) {
  StoredSvm stored;
  stored.machine = load_libsvm_model(path);
  if (features == 0) features = std::max<Index>(stored.machine.features, 1);
  std::vector<double> labels(stored.machine.labels.begin(), stored.machine.labels.end());
  return svm_model(features, std::move(labels), std::move(stored));
}

}  // namespace pyoptim::trained
