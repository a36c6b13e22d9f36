#include "pyoptim/descent.hpp"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include "bindings/bindings.hpp"
#include "bindings/user_function.hpp"
#include "pyoptim/quadratic_program.hpp"

namespace pyoptim::bindings {
namespace {

using py::literals::operator""_a;

/// An objective with the Python objects that it points into.
struct HeldObjective {
  Objective objective;
  py::object owner;
};

HeldObjective linear_objective(const py::object& source, const Array<double>& targets,
                               const Array<double>& weights, const Loss& loss,
                               const Penalty& penalty) {
  const Matrix data = matrix_of(source);
  return {
      LinearObjective{data.view, span_of(targets), span_of(weights), loss, penalty},
      py::make_tuple(data.owner, targets, weights),
  };
}

HeldObjective quadratic_objective(const py::object& source, const Array<double>& linear) {
  const Matrix matrix = matrix_of(source);
  return {QuadraticObjective{matrix.view, span_of(linear)}, py::make_tuple(matrix.owner, linear)};
}

HeldObjective function_objective(const py::object& value, const py::object& gradient) {
  FunctionObjective objective;
  objective.value = value_function_of(value);
  objective.gradient = derivative_function_of(gradient, "gradient");
  return {objective, py::make_tuple(value, gradient)};
}

py::tuple evaluate_at(const HeldObjective& held, const Array<double>& x, bool with_gradient,
                      const py::object& controls) {
  const Control control = control_of(controls);
  std::vector<double> gradient(with_gradient ? x.size() : 0);
  const double value =
      unlocked([&] { return evaluate(held.objective, span_of(x), gradient, control); });
  return py::make_tuple(value, array_of(gradient));
}

template <class... Options, class Solver>
auto solving(Solver solver) {
  return [solver](const HeldObjective& held, const Array<double>& start, const Array<double>& lower,
                  const Array<double>& upper, Array<double> latest, const py::object& controls,
                  const Options&... options) {
    const Minimization task{
        held.objective,
        span_of(start),
        {span_of(lower), span_of(upper)},
        std::span(latest.mutable_data(), latest.size()),
    };
    const Control control = control_of(controls);
    const Solution solution = unlocked([&] { return solver(task, options..., control); });
    return py::dict("x"_a = array_of(solution.x), "path"_a = array_of(solution.path),
                    "summary"_a = dict_of(solution.summary));
  };
}

}  // namespace

void bind_descent(py::module_& module) {
  py::native_enum<LossType>(module, "LossType", "enum.Enum")
      .value("squared", LossType::squared)
      .value("squared_error", LossType::half_squared)
      .value("huber", LossType::huber)
      .value("epsilon_insensitive", LossType::epsilon_insensitive)
      .value("squared_epsilon_insensitive", LossType::squared_epsilon_insensitive)
      .value("log_loss", LossType::logistic)
      .value("hinge", LossType::hinge)
      .value("perceptron", LossType::perceptron)
      .value("squared_hinge", LossType::squared_hinge)
      .value("modified_huber", LossType::modified_huber)
      .finalize();
  py::native_enum<CoordinateOrder>(module, "CoordinateOrder", "enum.Enum")
      .value("cyclic", CoordinateOrder::cyclic)
      .value("random", CoordinateOrder::random)
      .value("greedy", CoordinateOrder::greedy)
      .finalize();
  py::class_<Loss>(module, "Loss").def(py::init<LossType, double>());
  py::class_<Penalty>(module, "Penalty").def(py::init<double, double>());
  py::class_<StepRule>(module, "StepRule").def(py::init<double, double, double, double>());
  py::class_<PlainUpdate>(module, "PlainUpdate").def(py::init<>());
  py::class_<MomentumUpdate>(module, "MomentumUpdate").def(py::init<double>());
  py::class_<AdamUpdate>(module, "AdamUpdate").def(py::init<double, double, double>());
  py::class_<Stopping>(module, "Stopping").def(py::init<double, Index, bool>());
  py::class_<DescentOptions>(module, "DescentOptions")
      .def(py::init<std::optional<StepRule>, Update, bool, Stopping>());
  py::class_<Sampling>(module, "Sampling").def(py::init<Index, bool, bool, std::uint64_t>());
  py::class_<CoordinateOptions>(module, "CoordinateOptions")
      .def(py::init<CoordinateOrder, std::uint64_t, Stopping>());
  py::class_<HeldObjective>(module, "Objective")
      .def_static("linear", linear_objective)
      .def_static("quadratic", quadratic_objective)
      .def_static("function", function_objective)
      .def("evaluate", evaluate_at);

  module.def("gradient_descent", solving<DescentOptions>(gradient_descent));
  module.def("subgradient_descent", solving<DescentOptions>(subgradient_descent));
  module.def("stochastic_descent", solving<DescentOptions, Sampling>(stochastic_descent));
  module.def("minimal_optimization",
             solving<Array<double>, double, SmoOptions, bool>(
                 [](const Minimization& task, const Array<double>& a, double b,
                    const SmoOptions& options, bool record, const Control& control) {
                   return minimal_optimization(task, {span_of(a), b}, options, record, control);
                 }));
  module.def("coordinate_descent", solving<CoordinateOptions>(coordinate_descent));
  module.def("newton_descent", solving<Stopping>(newton_descent));
}

}  // namespace pyoptim::bindings
