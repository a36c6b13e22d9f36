// The short C++ interface: training functions and Model.
#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

#include "allocations.hpp"
#include "base/files.hpp"
#include "harness.hpp"
#include "pyoptim/train.hpp"

namespace pyoptim::testing {
namespace {

constexpr Index rows = 240;

struct Sample {
  Sample(Index columns, Index classes, double density = 1) : columns(columns) {
    Random random(columns);
    values = random_values(rows * columns, random, density);
    for (Index i = 0; i < rows; ++i) {
      y.push_back(static_cast<double>((3 * (i % classes)) - 2));
      values[(i * columns) + (i % classes)] += 1;
    }
  }

  [[nodiscard]] DenseView<double> view(Index first = 0, Index count = rows) const {
    return {&values[first * columns], count, columns};
  }
  [[nodiscard]] Dataset data() const { return {view(), y}; }

  Index columns;
  std::vector<double> values;
  std::vector<double> y;
};

using Method = void (Model::*)(const MatrixView&, std::span<double>, const Control&) const;

void check_row_by_row(const Model& model, Method method, Index width, const Sample& queries) {
  std::vector<double> together(rows * width);
  std::vector<double> apart(rows * width);
  const auto apply = [&](Index i) {
    (model.*method)(queries.view(i, 1), std::span(apart).subspan(i * width, width), {});
  };
  (model.*method)(queries.view(), together, {});
  apply(0);
  const long before = allocations;
  for (Index i = 0; i < rows; ++i) apply(i);
  const long made = allocations - before;
  check(made == 0, text(made, " allocations"));
  check(apart == together, "one row differs from the same row in a batch");
}

void check_one_row(const Model& model, const Sample& queries, bool probabilities = false) {
  check_row_by_row(model, &Model::predict, 1, queries);
  check_row_by_row(model, &Model::decision_values, model.outputs(), queries);
  if (probabilities) {
    check_row_by_row(model, &Model::probabilities, std::ssize(model.labels()), queries);
  }
}

void one_row_allocates_nothing() {
  for (const Sample& sample : {Sample(5, 2), Sample(150, 3), Sample(400, 3, 0.02)}) {
    for (const KernelType kernel : {KernelType::rbf, KernelType::linear}) {
      check_one_row(train_svm(sample.data(), {.kernel = kernel}).model, sample);
    }
    check_one_row(train_linear(sample.data()).model, sample, true);
    check_one_row(train_least_squares(sample.data()).model, sample);
  }
  const Sample sample(5, 3);
  check_one_row(train_svm(sample.data(), {.probability = true}).model, sample, true);
  check_one_row(train_svm(sample.data(), {.gamma = 1e7}).model, sample);  // distances cancel
  check_one_row(train_svm({sample.view()}, {.type = SvmType::one_class}).model, sample);
}

void many_labels_keep_their_rows() {
  const Sample sample(40, 20, 0.02);
  const Model model = train_svm(sample.data(), {.C = 100}).model;
  check(model.labels().size() == 20 && model.predict(sample.view()) == sample.y);
}

void threads_share_a_model() {
  const Sample sample(20, 3);
  const Model model = train_svm(sample.data()).model;
  std::vector<double> found(rows);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (Index first = 0; first < 4; ++first) {
      threads.emplace_back([&, first] {
        for (Index i = first; i < rows; i += 4) model.predict(sample.view(i, 1), {&found[i], 1});
      });
    }
  }
  check(found == model.predict(sample.view()));
}

void an_own_kernel_gives_the_built_in_result() {
  const Sample sample(6, 2);
  const RowKernel squared = [](std::span<const double> x, std::span<const double> z) {
    return std::pow(std::inner_product(x.begin(), x.end(), z.begin(), 1.0), 2);
  };
  const SmoOptions tight{.tolerance = 1e-8};
  const Model own = train_svm(sample.data(), {.own_kernel = squared, .solver = tight}).model;
  const SvmSettings settings{
      .kernel = KernelType::polynomial, .gamma = 1, .degree = 2, .coef0 = 1, .solver = tight};
  std::vector<double> found(rows);
  std::vector<double> wanted(rows);
  own.decision_values(sample.view(), found);
  train_svm(sample.data(), settings).model.decision_values(sample.view(), wanted);
  const std::vector<double> labels = own.predict(sample.view());
  for (Index i = 0; i < rows; ++i) {
    check_near(found[i], wanted[i], 1e-5);
    check(labels[i] == (found[i] > 0 ? 1 : -2));
  }
  check_refused([&] { own.save("own.model"); }, "of your own");
}

void a_precomputed_model_survives_a_file() {
  const Sample sample(4, 3);
  Sample gram(rows, 3);
  for (Index k = 0; k < rows * rows; ++k) {
    const double* x = sample.view(k / rows).data;
    gram.values[k] = std::inner_product(x, x + 4, sample.view(k % rows).data, 0.0);
  }
  const Model model = train_svm(gram.data(), {.kernel = KernelType::precomputed}).model;
  check_one_row(model, gram);
  model.save("precomputed.model");
  check(load_model("precomputed.model").predict(gram.view()) == model.predict(gram.view()));
}

void a_linear_file_cut_anywhere_is_refused() {
  const Sample sample(3, 3);
  SgdOptions options;
  options.loss = {LossType::hinge};
  train_sgd(sample.data(), options).model.save("linear.model");
  const std::string whole = read_file("linear.model");
  for (std::size_t length = 0; length < whole.size(); ++length) {
    std::ofstream("linear.model") << whole.substr(0, length);
    check_refused([] { load_model("linear.model"); }, "line");
  }
}

void a_fit_can_be_watched_and_abandoned() {
  const Sample sample(5, 3);
  Control control;
  control.callback = [](const Progress& progress) { return progress.problem == 1; };
  check(train_svm(sample.data(), {}, control).summary.status == Status::stopped_by_callback);
  control.callback = [](const Progress&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
    return false;
  };
  control.interrupt = [] { refuse("abandoned"); };
  check_refused([&] { (void)train_svm(sample.data(), {}, control); }, "abandoned");
}

}  // namespace

std::vector<Test> tests() {
  return {
      {"one row allocates nothing", one_row_allocates_nothing},
      {"many labels keep their rows", many_labels_keep_their_rows},
      {"threads share a model", threads_share_a_model},
      {"an own kernel gives the built-in result", an_own_kernel_gives_the_built_in_result},
      {"a precomputed model survives a file", a_precomputed_model_survives_a_file},
      {"a linear file cut anywhere is refused", a_linear_file_cut_anywhere_is_refused},
      {"a fit can be watched and abandoned", a_fit_can_be_watched_and_abandoned},
  };
}

}  // namespace pyoptim::testing
