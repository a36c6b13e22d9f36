// From a Dataset to a kernel SVM's fit, and from that to a Model.
#include "base/errors.hpp"
#include "linalg/row_reader.hpp"
#include "models/svm/class_pairs.hpp"
#include "models/trained/dataset.hpp"
#include "models/trained/stored_svm.hpp"

namespace pyoptim {
namespace {

void copy_support_vectors(const MatrixView& data, trained::StoredSvm& stored) {
  LoadedLibsvmModel& machine = stored.machine;
  const Index width = column_count(data);
  RowReader reader(data);
  if (!stored.sparse) machine.values.reserve(machine.coefficients.support.size() * width);
  for (const Index row : machine.coefficients.support) {
    if (!stored.sparse) {
      const double* values = reader.dense(row);
      machine.values.insert(machine.values.end(), values, values + width);
      continue;
    }
    for (const auto& [column, value] : reader.nonzeros(row)) {
      machine.indices.push_back(column);
      machine.values.push_back(value);
    }
    machine.offsets.push_back(std::ssize(machine.values));
  }
}

KernelCallback callback_of(const RowKernel& kernel, const MatrixView& data) {
  return [&kernel, &data](Indices rows, Indices columns, double* out) {
    const auto width = static_cast<std::size_t>(column_count(data));
    RowReader left(data);
    RowReader right(data);
    for (const Index row : rows) {
      const std::span x(left.dense(row), width);
      for (const Index column : columns) *out++ = kernel(x, {right.dense(column), width});
    }
  };
}

}  // namespace

Trained train_svm(const Dataset& data, const SvmSettings& settings, const Control& control) {
  using namespace trained;
  check_dataset(data, settings.type != SvmType::one_class);
  const KernelType kernel = settings.own_kernel ? KernelType::precomputed : settings.kernel;
  const bool has_gamma = kernel != KernelType::linear && kernel != KernelType::precomputed;
  const ScaledGamma scale = has_gamma && !settings.gamma
                                ? scaled_gamma(data.X, data.weights, control)
                                : ScaledGamma{settings.gamma.value_or(0)};
  SvmOptions options;
  options.type = settings.type;
  options.kernel = {kernel, scale.gamma, settings.degree, settings.coef0};
  if (settings.own_kernel) options.kernel_callback = callback_of(settings.own_kernel, data.X);
  options.penalty = {settings.C, settings.nu, settings.epsilon};
  options.probability = settings.probability;
  options.solver = settings.solver;

  std::vector<double> labels;
  std::vector<Index> classes;
  if (svm::is_classifier(settings.type)) {
    labels = labels_of(data.y);
    classes = class_numbers<Index>(data.y, labels);
  }
  SvmFit fit =
      fit_svm({data.X, classes, std::ssize(labels), data.y}, {data.weights, {}}, options, control);
  if (scale.swamping_column >= 0) {
    fit.summary.message += text(" The scale of column ", scale.swamping_column,
                                " leaves the others no say in the kernel. Standardise them.");
  }

  StoredSvm stored{{},
                   is_sparse(data.X) && !settings.own_kernel,
                   settings.own_kernel,
                   settings.solver.tolerance};
  stored.machine.kernel = options.kernel;
  stored.machine.coefficients = std::move(fit.coefficients);
  if (settings.own_kernel || kernel != KernelType::precomputed)
    copy_support_vectors(data.X, stored);
  return {svm_model(column_count(data.X), std::move(labels), std::move(stored)),
          std::move(fit.summary)};
}

}  // namespace pyoptim
