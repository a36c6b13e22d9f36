#include <pybind11/stl.h>

#include "bindings/cluster.hpp"
#include "kernel/scaled_gamma.hpp"
#include "models/svm/calibration.hpp"
#include "models/svm/cluster_training.hpp"
#include "solvers/smo/cluster/shard.hpp"

namespace pyoptim::bindings {
namespace {

HeldResponder respond(const std::vector<std::pair<Index, py::object>>& given,
                      const py::object& controls) {
  py::list owners;
  owners.append(controls);
  std::vector<Chunk> chunks;
  chunks.reserve(given.size());
  for (const auto& [first_row, source] : given) {
    const Matrix matrix = matrix_of(source);
    owners.append(matrix.owner);
    chunks.push_back({first_row, matrix.view});
  }
  return {owners,
          std::make_unique<smo::Shard>(std::move(chunks), svm::hash_rows, control_of(controls))};
}

py::tuple fit(SvmType type, const py::object& link, const py::object& sample_source, Index rows,
              const Array<Index>& labels, Index classes, const Array<double>& targets,
              const Array<double>& row_weights, const Array<double>& class_weights,
              const SvmPenalty& penalty, const Kernel& kernel, bool probability,
              const SmoOptions& solver, const SvmCoefficients* start, double start_C,
              const py::object& controls) {
  const Matrix sample = matrix_of(sample_source);
  const SvmData data{DenseView<double>{nullptr, rows}, span_of(labels), classes, span_of(targets)};
  const SvmWeights weights{span_of(row_weights), span_of(class_weights)};
  const SvmOptions options{type, kernel, {}, penalty, probability, solver, start, start_C};
  const Control control = control_of(controls);
  PythonCluster cluster(link);
  SvmFit found = unlocked(
      [&] { return svm::fit_on_cluster(cluster, sample.view, data, weights, options, control); });
  return py::make_tuple(std::move(found.coefficients), array_of(found.iterations),
                        dict_of(found.summary));
}

std::array<double, 3> entry_sums(const py::object& source, const Array<double>& weights,
                                 const py::object& sample_source, const py::object& controls) {
  const Matrix data = matrix_of(source);
  const Matrix sample = matrix_of(sample_source);
  const Control control = control_of(controls);
  const auto by_row = span_of(weights);
  require(by_row.empty() || weights.size() == row_count(data.view), "Expected a weight a row.");
  const py::gil_scoped_release released;
  const EntrySums sums =
      sum_entries(data.view, by_row, describe_columns(sample.view), Team(control));
  return {sums.entries, sums.first, sums.second};
}

py::tuple gamma_from_sums(const std::array<double, 3>& sums, const py::object& sample_source) {
  const Matrix sample = matrix_of(sample_source);
  const ScaledGamma found = gamma_of({sums[0], sums[1], sums[2]}, describe_columns(sample.view),
                                     column_count(sample.view));
  return py::make_tuple(found.gamma, found.swamping_column);
}

}  // namespace

void bind_svm_cluster(py::module_& module) {
  module.def("svm_responder", respond);
  module.def("fit_svm_on_cluster", fit);
  module.def("entry_sums", entry_sums);
  module.def("gamma_from_sums", gamma_from_sums);
}

}  // namespace pyoptim::bindings
