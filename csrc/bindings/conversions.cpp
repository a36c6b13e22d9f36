#include "base/errors.hpp"
#include "bindings/bindings.hpp"

namespace pyoptim::bindings {
namespace {

template <class T>
Matrix dense_matrix(const py::array& array) {
  constexpr Index size = sizeof(T);
  require(array.ndim() == 2 && array.strides(0) % size == 0 && array.strides(1) % size == 0,
          "Expected an aligned array of two dimensions.");
  return {DenseView<T>{static_cast<const T*>(array.data()), array.shape(0), array.shape(1),
                       array.strides(0) / size, array.shape(1) == 1 ? 1 : array.strides(1) / size},
          array};
}

template <class T, class Column>
Matrix sparse_matrix(const py::tuple& parts) {
  const auto values = parts[0].cast<Array<T>>();
  const auto indices = parts[1].cast<Array<Column>>();
  const auto offsets = parts[2].cast<Array<Index>>();
  const Index rows = offsets.size() - 1;
  require(rows >= 0 && offsets.at(rows) <= std::min(values.size(), indices.size()),
          "The sparse matrix is malformed: its offsets run past its entries.");
  return {CsrView<T, Column>{values.data(), indices.data(), offsets.data(), rows,
                             parts[3].cast<Index>()},
          py::make_tuple(values, indices, offsets)};
}

template <class T>
bool holds(const py::handle& array) {
  return py::isinstance<py::array_t<T>>(array);
}

template <class T>
Matrix sparse_matrix(const py::tuple& parts) {
  return holds<std::int32_t>(parts[1]) ? sparse_matrix<T, std::int32_t>(parts)
                                       : sparse_matrix<T, std::int64_t>(parts);
}

template <class Result>
std::function<Result(const Progress&)> observer_of(py::handle function) {
  if (function.is_none()) return {};
  return [function](const Progress& progress) {
    const py::gil_scoped_acquire lock;
    return function(progress.problem, progress.iterations, progress.objective, progress.optimality)
        .template cast<Result>();
  };
}

template <class T>
Array<T> history_column(const std::vector<Progress>& history, T Progress::* field) {
  Array<T> column(std::ssize(history));
  T* out = column.mutable_data();
  for (const Progress& progress : history) *out++ = progress.*field;
  return column;
}

}  // namespace

Matrix matrix_of(const py::handle& source) {
  if (py::isinstance<py::tuple>(source)) {
    const auto parts = source.cast<py::tuple>();
    return holds<float>(parts[0]) ? sparse_matrix<float>(parts) : sparse_matrix<double>(parts);
  }
  if (holds<float>(source)) return dense_matrix<float>(source.cast<py::array>());
  return dense_matrix<double>(source.cast<py::array_t<double>>());
}

Control control_of(const py::handle& source) {
  return {.threads = source.attr("threads").cast<int>(),
          .max_seconds = source.attr("max_seconds").cast<double>(),
          .callback = observer_of<bool>(source.attr("callback")),
          .display = observer_of<void>(source.attr("display")),
          .interrupt = [check = py::handle(source.attr("interrupt"))] {
            const py::gil_scoped_acquire lock;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (!check.is_none()) check();
          }};
}

py::dict dict_of(const Summary& summary) {
  using py::literals::operator""_a;
  const auto& history = summary.history;
  return py::dict(
      "status"_a = static_cast<int>(summary.status), "message"_a = summary.message,
      "fun"_a = summary.objective, "nit"_a = summary.iterations,
      "optimality"_a = summary.optimality,
      "history"_a = py::dict("problem"_a = history_column(history, &Progress::problem),
                             "nit"_a = history_column(history, &Progress::iterations),
                             "fun"_a = history_column(history, &Progress::objective),
                             "optimality"_a = history_column(history, &Progress::optimality)));
}

}  // namespace pyoptim::bindings
