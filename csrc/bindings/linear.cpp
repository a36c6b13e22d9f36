#include "pyoptim/linear.hpp"

#include <pybind11/stl.h>

#include "bindings/cluster.hpp"
#include "models/linear/cluster.hpp"
#include "pyoptim/logistic_search.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

/// Data with the Python objects that it points into.
struct HeldData {
  LinearData data;
  py::object owner;
};

struct HeldOptions {
  LinearOptions options;
  py::object owner;
};

HeldData hold_data(const py::object& source, bool transposed, const Array<double>& targets,
                   Index classes, const Array<double>& weights,
                   const Array<double>& class_weights) {
  const Matrix matrix = matrix_of(source);
  return {{data_view_of(matrix, transposed), span_of(targets), classes, span_of(weights),
           span_of(class_weights)},
          py::make_tuple(matrix.owner, targets, weights, class_weights)};
}

HeldOptions hold_options(const Loss& loss, double C, double l1_ratio,
                         const Array<double>& penalty_factors, bool standardize, bool fit_intercept,
                         std::optional<double> intercept_scaling, double tolerance,
                         Index max_iterations, std::uint64_t seed) {
  return {{.loss = loss,
           .C = C,
           .l1_ratio = l1_ratio,
           .penalty_factors = span_of(penalty_factors),
           .standardize = standardize,
           .fit_intercept = fit_intercept,
           .intercept_scaling = intercept_scaling,
           .tolerance = tolerance,
           .max_iterations = max_iterations,
           .seed = seed},
          penalty_factors};
}

py::dict stored(const LinearFit& fit) {
  return py::dict("weights"_a = array_of(fit.model.weights),
                  "intercepts"_a = array_of(fit.model.intercepts),
                  "iterations"_a = array_of(fit.iterations), "dual"_a = array_of(fit.dual),
                  "summary"_a = dict_of(fit.summary));
}

py::dict fit(const HeldData& data, const HeldOptions& options, const Array<double>& weights,
             const Array<double>& intercepts, const py::object& controls) {
  const LinearModel start{vector_of(weights), vector_of(intercepts)};
  const Control control = control_of(controls);
  const LinearFit found =
      unlocked([&] { return fit_linear(data.data, options.options, control, start); });
  return stored(found);
}

py::dict fit_on_cluster(const py::object& link, const HeldData& outline, const HeldOptions& options,
                        const Array<double>& weights, const Array<double>& intercepts,
                        const py::object& controls) {
  const LinearModel start{vector_of(weights), vector_of(intercepts)};
  const Control control = control_of(controls);
  PythonCluster cluster(link);
  const LinearFit found = unlocked([&] {
    return linear::fit_on_cluster(cluster, outline.data, options.options, start, control);
  });
  return stored(found);
}

HeldResponder respond(const std::vector<std::pair<Index, HeldData>>& given,
                      const py::object& controls) {
  py::list owners;
  owners.append(controls);
  std::vector<linear::LabelledChunk> chunks;
  chunks.reserve(given.size());
  for (const auto& [first_row, held] : given) {
    owners.append(held.owner);
    chunks.push_back({first_row, held.data});
  }
  const Control control = control_of(controls);
  std::unique_ptr<Responder> responder =
      unlocked([&] { return linear::respond_for(chunks, control); });
  return {owners, std::move(responder)};
}

decltype(LogisticSearch::score) score_of(py::handle scoring) {
  if (py::isinstance<py::str>(scoring)) {
    return scoring.cast<std::string>() == "accuracy" ? LogisticSearch::Score::accuracy
                                                     : LogisticSearch::Score::negated_log_loss;
  }
  return [scoring](const LinearModel& model, Index split, double C, double l1_ratio) {
    const py::gil_scoped_acquire lock;
    return scoring(array_of(model.weights), array_of(model.intercepts), split, C, l1_ratio)
        .cast<double>();
  };
}

py::dict search(const HeldData& data, const HeldOptions& options,
                const std::vector<std::pair<Array<Index>, Array<Index>>>& given,
                const Array<double>& Cs, const Array<double>& l1_ratios, const py::object& scoring,
                bool within_one_error, bool refit, const py::object& controls) {
  std::vector<LogisticSearch::Split> splits;
  splits.reserve(given.size());
  for (const auto& [training, test] : given) splits.push_back({span_of(training), span_of(test)});
  const LogisticSearch plan{
      splits, span_of(Cs), span_of(l1_ratios), score_of(scoring), within_one_error, refit,
  };
  const Control control = control_of(controls);
  LogisticSearchFit found =
      unlocked([&] { return search_logistic(data.data, options.options, plan, control); });
  py::list candidates;
  for (LinearFit& candidate : found.candidates)
    candidates.append(stored(std::exchange(candidate, {})));
  return py::dict("candidates"_a = candidates, "scores"_a = array_of(found.scores), "C"_a = found.C,
                  "l1_ratio"_a = found.l1_ratio, "chosen"_a = stored(found.chosen));
}

}  // namespace

void bind_linear(py::module_& module) {
  py::class_<HeldData>(module, "LinearData").def(py::init(&hold_data));
  py::class_<HeldOptions>(module, "LinearOptions").def(py::init(&hold_options));
  module.def("fit_linear", fit);
  module.def("fit_linear_on_cluster", fit_on_cluster);
  module.def("linear_responder", respond);
  module.def("search_logistic", search);
}

}  // namespace pyoptim::bindings
