// Kernel machines on the card against the CPU, on problems small enough for compute-sanitizer.
#include <algorithm>

#include "harness.hpp"
#include "pyoptim/config.hpp"
#include "pyoptim/device.hpp"
#include "pyoptim/quadratic_program.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim::testing {
namespace {

constexpr double tolerance = 1e-4;

/// Rows that can be seen as dense or as sparse.
class Table {
 public:
  Table(std::vector<double> values, Index columns) : values_(std::move(values)), columns_(columns) {
    for (Index entry = 0; entry < std::ssize(values_); ++entry) {
      if (values_[entry] != 0) {
        stored_.push_back(values_[entry]);
        indices_.push_back(entry % columns);
      }
      if ((entry + 1) % columns == 0) offsets_.push_back(std::ssize(stored_));
    }
  }

  [[nodiscard]] double at(Index row, Index column) const {
    return values_[(row * columns_) + column];
  }

  [[nodiscard]] MatrixView view(bool sparse) const {
    const Index rows = std::ssize(offsets_) - 1;
    if (!sparse) return DenseView<double>{values_.data(), rows, columns_};
    return CsrView<double, Index>{stored_.data(), indices_.data(), offsets_.data(), rows, columns_};
  }

  [[nodiscard]] Table take(const std::vector<Index>& rows) const {
    std::vector<double> values;
    for (const Index row : rows) {
      for (Index column = 0; column < columns_; ++column) values.push_back(at(row, column));
    }
    return {std::move(values), columns_};
  }

 private:
  std::vector<double> values_;
  Index columns_;
  std::vector<double> stored_;
  std::vector<Index> indices_;
  std::vector<Index> offsets_{0};
};

struct Case {
  SvmType type = SvmType::c_svc;
  KernelType kernel = KernelType::rbf;
  Index rows = 150;
  Index columns = 7;
  Index classes = 2;
  double density = 1;
};

void check_predictions(const Kernel& kernel, const Table& table, bool sparse,
                       const SvmCoefficients& model) {
  const Table support = table.take(model.support);
  const MatrixView queries = table.view(sparse);
  const SvmPredictor exact(kernel, support.view(sparse), model, 0);
  std::vector<double> wanted(row_count(queries) * exact.pairs());
  exact.decision_values(queries, wanted);
  for (const double accuracy : {1e-3, 1e-10}) {
    std::vector<double> found(wanted.size());
    SvmPredictor(kernel, support.view(sparse), model, accuracy, Device::cuda)
        .decision_values(queries, found);
    for (Index i = 0; i < std::ssize(found); ++i) check_near(found[i], wanted[i], accuracy);
  }
}

void check_against_the_cpu(const Case& given) {
  Random random(0);
  const Table table(random_values(given.rows * given.columns, random, given.density),
                    given.columns);
  const bool sparse = given.density < 1;
  const bool classifies = given.type == SvmType::c_svc || given.type == SvmType::nu_svc;
  std::vector<Index> labels(given.rows);
  std::vector<double> targets(given.rows);
  for (Index row = 0; row < given.rows; ++row) {
    targets[row] = table.at(row, 0) + random.uniform() - 0.5;
    labels[row] = row % 3 == 0 ? (row / 3) % given.classes : static_cast<Index>(targets[row] > 0);
  }
  const SvmData data = classifies ? SvmData{table.view(sparse), labels, given.classes, {}}
                                  : SvmData{table.view(sparse), {}, 1, targets};
  SvmOptions options;
  options.type = given.type;
  options.kernel = {given.kernel, 1 / static_cast<double>(given.columns), 3, 0.1};
  options.penalty.nu = 0.8;
  options.solver.tolerance = tolerance;
  const SvmFit cpu = fit_svm(data, {}, options);
  options.solver.device = Device::cuda;
  const SvmFit card = fit_svm(data, {}, options);
  check(card.summary.status == Status::converged);
  check(card.summary.optimality <= tolerance);
  check_near(card.summary.objective, cpu.summary.objective,
             10 * tolerance * std::max(std::abs(cpu.summary.objective), 1.0));
  check_predictions(options.kernel, table, sparse, card.coefficients);
}

void every_formulation() {
  using enum SvmType;
  for (const SvmType type : {c_svc, nu_svc, one_class, epsilon_svr, nu_svr}) {
    check_against_the_cpu({.type = type});
  }
}

void every_kernel_dense_and_sparse() {
  using enum KernelType;
  for (const KernelType kernel : {linear, polynomial, rbf, sigmoid, laplacian}) {
    check_against_the_cpu({.kernel = kernel});
    check_against_the_cpu({.kernel = kernel, .columns = 90, .density = 0.05});
  }
}

void several_blocks_and_classes() {
  check_against_the_cpu({.rows = 2500, .columns = 3});
  check_against_the_cpu({.rows = 1300, .columns = 131});
  check_against_the_cpu({.rows = 1300, .columns = 2000, .density = 0.01});
  check_against_the_cpu({.rows = 400, .classes = 4});
}

void fit_two_points(KernelType kernel) {
  const std::vector<double> points{1, 0, 0, 1};
  const std::vector<Index> labels{0, 1};
  SvmOptions options;
  options.kernel.type = kernel;
  options.solver.device = Device::cuda;
  fit_svm({DenseView<double>{points.data(), 2, 2}, labels, 2, {}}, {}, options);
}

void given_matrices_are_refused() {
  check_refused([] { fit_two_points(KernelType::precomputed); }, "precomputed");
  const std::vector<double> one{1};
  const QuadraticObjective objective{DenseView<double>{one.data(), 1, 1}, one};
  check_refused([&] { minimal_optimization({objective, one, {}}, {}, {.device = Device::cuda}); },
                "");
}

void a_fit_says_what_is_missing() {
  std::string message;
  try {
    fit_two_points(KernelType::rbf);
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  check(message == cuda_obstacle(), message);
}

}  // namespace

std::vector<Test> tests() {
  if (!cuda_obstacle().empty()) return {{"a fit says what is missing", a_fit_says_what_is_missing}};
  // The card's work is the same under each instruction set.
  if (active_instruction_set() != instruction_sets().back()) return {};
  return {{"every formulation", every_formulation},
          {"every kernel, dense and sparse", every_kernel_dense_and_sparse},
          {"several blocks and classes", several_blocks_and_classes},
          {"given matrices are refused", given_matrices_are_refused}};
}

}  // namespace pyoptim::testing
