
#include <limits>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "linalg/row_reader.hpp"
#include "models/libsvm_file/format.hpp"
#include "models/libsvm_file/writer.hpp"
#include "models/svm/class_pairs.hpp"

namespace pyoptim {
namespace libsvm_file {
namespace {

void write_header(Writer& out, const LibsvmModel& model, const SvmCoefficients& machine,
                  Indices order) {
  const Kernel& kernel = model.kernel;
  out.text = text("svm_type ", type_names[static_cast<int>(machine.type)], "\nkernel_type ",
                  kernel_names[static_cast<int>(kernel.type)], "\n");
  if (reads_degree(kernel.type)) out.line<int>("degree", {kernel.degree});
  if (reads_gamma(kernel.type)) out.line<double>("gamma", {kernel.gamma});
  if (reads_coef0(kernel.type)) out.line<double>("coef0", {kernel.coef0});
  out.line<Index>("nr_class", {std::max<Index>(std::ssize(order), 2)});
  out.line<Index>("total_sv", {std::ssize(machine.support)});
  std::vector<double> rho = machine.intercepts;
  for (double& value : rho) value = -value;
  out.line("rho", rho);
  if (svm::is_classifier(machine.type)) {
    std::vector<std::int32_t> labels;
    for (const Index own : order) labels.push_back(model.labels[own]);
    out.line("label", labels);
    out.line("probA", machine.sigmoid_slopes);
    out.line("probB", machine.sigmoid_offsets);
    out.line("nr_sv", machine.class_sizes);
  } else {
    out.line(noise_keyword(machine.type), model.noise_estimates);
  }
  out.text += "SV\n";
}

}  // namespace
}  // namespace libsvm_file

void save_libsvm_model(const std::filesystem::path& path, const LibsvmModel& model,
                       const MatrixView& support_vectors) {
  const SvmCoefficients& given = model.coefficients;
  const Index count = std::ssize(given.support);
  const bool precomputed = model.kernel.type == KernelType::precomputed;
  svm::require_consistent(given);
  require(model.kernel.type != KernelType::laplacian, "LIBSVM's format has no Laplacian kernel.");
  require(!svm::is_classifier(given.type) || model.labels.size() == given.class_sizes.size(),
          "Each class needs a label.");
  require(precomputed || row_count(support_vectors) == count, "The model needs ", count,
          " support vectors; got ", row_count(support_vectors), ".");

  const std::vector<Index> order = svm::precedence_of(given);
  const auto [machine, old_places] = libsvm_file::reorder_classes(given, order);
  libsvm_file::Writer out;
  libsvm_file::write_header(out, model, machine, order);
  RowReader reader(support_vectors);
  for (Index j = 0; j < count; ++j) {
    for (Index at = j; at < std::ssize(machine.dual); at += count)
      out.number(machine.dual[at], ' ');
    if (precomputed) {
      out.text += "0:";
      out.number(machine.support[j] + 1, ' ');
    } else {
      for (const auto& [column, value] : reader.nonzeros(old_places[j])) {
        require(column < std::numeric_limits<std::int32_t>::max(),
                "LIBSVM's format has no room for column ", column, ".");
        out.number(column + 1, ':');
        out.number(value, ' ');
      }
    }
    out.text += '\n';
  }
  replace_file(path, out.text);
}

}  // namespace pyoptim
