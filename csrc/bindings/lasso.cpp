#include "pyoptim/lasso.hpp"

#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

/// A pyoptim.linear_model._lasso_problem.LassoProblem, with the arrays that its views point into.
class Call {
 public:
  Call(const py::object& problem, const py::object& controls)
      : matrix_(matrix_of(problem.attr("stored")[py::int_(0)])), control_(control_of(controls)) {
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
  auto run(const Solve& solve) const {
    const py::gil_scoped_release unlocked;
    return solve(data_, options_, control_);
  }

 private:
  Matrix matrix_;
  Control control_;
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
  return fit_dict(Call(problem, controls).run([&](auto& data, auto options, auto& control) {
    options.alpha = alpha;
    return fit_lasso(data, options, control, weights);
  }));
}

py::dict path(const py::object& problem, const Array<double>& alphas, Index count, double ratio,
              const Array<double>& start, const py::object& controls) {
  const AlphaGrid grid{span_of(alphas), count, ratio};
  const std::span<const double> weights = span_of(start);
  const LassoPath found =
      Call(problem, controls).run([&](auto& data, auto& options, auto& control) {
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
  const LassoSearch found =
      Call(problem, controls).run([&](auto& data, auto& options, auto& control) {
        return search_lasso(data, options, plan, control);
      });
  return py::dict("alphas"_a = array_of(found.alphas), "errors"_a = array_of(found.errors),
                  "summary"_a = dict_of(found.summary), "alpha"_a = found.alpha,
                  "l1_ratio"_a = found.l1_ratio, "path"_a = path_dict(found.path),
                  "fit"_a = fit_dict(found.fit));
}

}  // namespace

void bind_lasso(py::module_& module) {
  module.def("fit_lasso", fit);
  module.def("fit_lasso_path", path);
  module.def("search_lasso", search);
}

}  // namespace pyoptim::bindings
