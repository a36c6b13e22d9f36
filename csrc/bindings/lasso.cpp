#include "pyoptim/lasso.hpp"

#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "models/lasso/fit.hpp"
#include "models/lasso/remote_sample.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

/// Takes a pyoptim._dask.lasso.Passes, which must outlive the result, or None.
std::optional<lasso::Passes> passes_of(py::handle source) {
  if (source.is_none()) return std::nullopt;
  const auto ask = [source](const Message& question, Indices weightings) {
    const py::gil_scoped_acquire lock;
    const std::vector listed(weightings.begin(), weightings.end());
    return source.attr("ask")(py::bytes(question.bytes()), listed).cast<std::string>();
  };
  return {{ask, source.attr("folds").cast<Index>(), source.attr("partition").cast<bool>()}};
}

/// A pyoptim.linear_model._lasso_problem.LassoProblem, with the arrays that its views point into.
class Call {
 public:
  Call(const py::object& problem, const py::object& controls)
      : matrix_(matrix_of(problem.attr("stored")[py::int_(0)])),
        control_(control_of(controls)),
        passes_(passes_of(problem.attr("passes"))) {
    const auto values = [&](const char* name) {
      return span_of(arrays_.emplace_back(problem.attr(name).cast<Array<double>>()));
    };
    data_ = {data_view_of(matrix_, problem.attr("stored")[py::int_(1)].cast<bool>()),
             values("targets"), values("weights")};
    options_ = {
        .l1_ratio = problem.attr("l1_ratio").cast<double>(),
        .penalty_factors = values("factors"),
        .lower = values("lower"),
        .upper = values("upper"),
        .positive = problem.attr("positive").cast<bool>(),
        .standardize = problem.attr("standardize").cast<bool>(),
        .fit_intercept = problem.attr("fit_intercept").cast<bool>(),
        .tolerance = problem.attr("tol").cast<double>(),
        .max_iterations = problem.attr("max_iter").cast<Index>(),
    };
  }

  /// Returns `solve(data, options, control)`, which runs without the interpreter lock.
  template <class Solve>
  [[nodiscard]] auto run(const Solve& solve) const {
    return unlocked([&] { return solve(data_, options_, control_); });
  }

  [[nodiscard]] bool is_remote() const { return passes_.has_value(); }

  /// The same for `solve(sample, run, control)`, on rows that are on a cluster.
  template <class Solve>
  auto run_remotely(double alpha, const Solve& solve) {
    const py::gil_scoped_release released;
    options_.alpha = alpha;
    const Team team(control_);
    Monitor monitor(control_);
    const lasso::RemoteSample sample(passes_.value(), data_, options_);
    // A callback keeps problems on this thread, one after another.
    if (!sample.is_summarised() && !control_.callback) {
      control_.callback = [](const Progress&) { return false; };
    }
    return solve(sample, lasso::Run{&options_, &team, &monitor}, control_);
  }

  [[nodiscard]] Index targets() const { return std::ssize(data_.targets) / data_.matrix.rows(); }

 private:
  Matrix matrix_;
  Control control_;
  std::optional<lasso::Passes> passes_;
  std::vector<Array<double>> arrays_;
  LassoData data_;
  LassoOptions options_;
};

py::dict report_dict(const LassoReport& report) {
  return py::dict("gaps"_a = array_of(report.gaps), "iterations"_a = array_of(report.iterations),
                  "summary"_a = dict_of(report.summary));
}

py::dict fit_dict(const LassoFit& fit) {
  py::dict result = report_dict(fit.report);
  result["weights"] = array_of(fit.model.weights);
  result["intercepts"] = array_of(fit.model.intercepts);
  return result;
}

py::dict path_dict(const LassoPath& found) {
  py::dict result = report_dict(found.report);
  result["alphas"] = array_of(found.alphas);
  result["offsets"] = array_of(found.offsets);
  result["columns"] = array_of(found.columns);
  result["weights"] = array_of(found.weights);
  result["intercepts"] = array_of(found.intercepts);
  return result;
}

py::dict fit(const py::object& problem, double alpha, const Array<double>& start,
             const py::object& controls) {
  const std::span<const double> weights = span_of(start);
  Call call(problem, controls);
  if (call.is_remote()) {
    return fit_dict(call.run_remotely(alpha, [&](auto& sample, const auto& run, auto&) {
      return lasso::fit_targets(*sample.whole(*run.team), call.targets(), weights, 0, run);
    }));
  }
  return fit_dict(call.run([&](auto& data, auto options, auto& control) {
    options.alpha = alpha;
    return fit_lasso(data, options, control, weights);
  }));
}

py::dict path(const py::object& problem, const Array<double>& alphas, Index count, double ratio,
              const Array<double>& start, const py::object& controls) {
  const AlphaGrid grid{span_of(alphas), count, ratio};
  const std::span<const double> weights = span_of(start);
  Call call(problem, controls);
  if (call.is_remote()) {
    return path_dict(call.run_remotely(1, [&](auto& sample, const auto& run, auto&) {
      return lasso::fit_path(*sample.whole(*run.team), grid, weights, 0, run);
    }));
  }
  const LassoPath found = call.run([&](auto& data, auto& options, auto& control) {
    return fit_lasso_path(data, options, grid, control, weights);
  });
  return path_dict(found);
}

/// `cv` is a number of folds, or a list of pairs of training and test rows.
py::dict search(const py::object& problem, const Array<double>& alphas, Index count, double ratio,
                const Array<double>& l1_ratios, const py::object& cv, bool one_standard_error,
                const py::object& controls) {
  LassoPlan plan{.grid = {span_of(alphas), count, ratio},
                 .l1_ratios = span_of(l1_ratios),
                 .one_standard_error = one_standard_error};
  std::vector<Array<Index>> rows;
  std::vector<LassoSplit> splits;
  if (py::isinstance<py::int_>(cv)) {
    plan.folds = cv.cast<Index>();
  } else {
    for (const py::handle pair : cv) {
      const auto side = [&](int k) {
        return span_of(rows.emplace_back(pair[py::int_(k)].cast<Array<Index>>()));
      };
      splits.push_back({side(0), side(1)});
    }
    plan.splits = splits;
  }
  Call call(problem, controls);
  const auto remotely = [&](auto& sample, const auto& run, Control control) {
    control.max_seconds -= run.monitor->elapsed_seconds();
    return lasso::search(sample, plan, *run.options, control, *run.team);
  };
  const LassoSearch found = call.is_remote()
                                ? call.run_remotely(1, remotely)
                                : call.run([&](auto& data, auto& options, auto& control) {
                                    return search_lasso(data, options, plan, control);
                                  });
  return py::dict("alphas"_a = array_of(found.alphas), "errors"_a = array_of(found.errors),
                  "summary"_a = dict_of(found.summary), "alpha"_a = found.alpha,
                  "l1_ratio"_a = found.l1_ratio, "path"_a = path_dict(found.path),
                  "fit"_a = fit_dict(found.fit));
}

py::bytes answer(const std::string& question, const py::object& source,
                 const Array<double>& targets, const Array<double>& weightings,
                 const py::object& controls) {
  const Matrix matrix = matrix_of(source);
  const LassoData data{matrix.view, span_of(targets), span_of(weightings)};
  const Control control = control_of(controls);
  const Message reply = unlocked([&] { return lasso::answer(question, data, Team(control)); });
  return {reply.bytes()};
}

py::bytes merge_answers(const std::vector<std::string>& answers) {
  require(!answers.empty(), "There are no answers to merge.");
  return {lasso::merge_answers(answers).bytes()};
}

}  // namespace

void bind_lasso(py::module_& module) {
  module.attr("WIDEST_REMOTE_SUMMARY") = lasso::widest_remote_summary;
  module.def("answer_lasso", answer);
  module.def("merge_lasso_answers", merge_answers);
  module.def("fit_lasso", fit);
  module.def("fit_lasso_path", path);
  module.def("search_lasso", search);
}

}  // namespace pyoptim::bindings
