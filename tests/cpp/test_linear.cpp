#include <array>

#include "allocations.hpp"
#include "base/arithmetic.hpp"
#include "harness.hpp"
#include "pyoptim/logistic_search.hpp"

namespace pyoptim::testing {
namespace {

using Values = std::vector<double>;

constexpr Index rows = 300;
constexpr Index columns = 13;

/// One matrix in several forms, with classes that its first columns mostly decide.
struct Sample {
  Values values;
  Values by_columns;
  Values labels;
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> row_indices;
  std::vector<Index> offsets{0};
  std::vector<Index> column_offsets{0};
  Index classes;

  explicit Sample(Index count) : classes(count) {
    Random random(3);
    values = random_values(rows * columns, random);
    for (Index i = 0; i < rows; ++i) {
      Values scores = random_values(classes, random);
      for (Index k = 0; k < classes; ++k) scores[k] += values[(i * columns) + k];
      labels.push_back(std::ranges::max_element(scores) - scores.begin());
      for (Index j = 0; j < columns; ++j) indices.push_back(j);
      offsets.push_back(std::ssize(indices));
    }
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) {
        by_columns.push_back(values[(i * columns) + j]);
        row_indices.push_back(i);
      }
      column_offsets.push_back(std::ssize(by_columns));
    }
  }

  [[nodiscard]] std::array<MatrixView, 3> views(Index count = rows) const {
    return {DenseView<double>{values.data(), count, columns},
            DenseView<double>{by_columns.data(), count, columns, 1, rows},
            CsrView<double, std::int32_t>{values.data(), indices.data(), offsets.data(), count,
                                          columns}};
  }

  [[nodiscard]] LinearData data() const { return {views()[0], labels, classes}; }
};

void check_same(const Values& found, const Values& wanted, double slack) {
  check(found.size() == wanted.size());
  for (Index k = 0; k < std::ssize(found); ++k) check_near(found[k], wanted[k], slack);
}

void every_form_predicts_alike_and_one_row_allocates_nothing() {
  const Sample sample(2);
  Random random(1);
  for (const Index outputs : {1, 3, 9}) {
    const Values weights = random_values(outputs * columns, random);
    const Values intercepts = random_values(outputs, random);
    Values wanted(rows * outputs);
    for (Index k = 0; k < rows * outputs; ++k) {
      wanted[k] = std::inner_product(
          &weights[k % outputs * columns], &weights[k % outputs * columns] + columns,
          &sample.values[k / outputs * columns], intercepts[k % outputs]);
    }
    Values found(rows * outputs);
    for (const MatrixView& view : sample.views()) {
      linear_scores(view, weights, intercepts, found);
      check_same(found, wanted, 1e-14);
    }
    Values shares(std::max<Index>(outputs, 2));
    std::array<Index, 1> best{};
    for (const MatrixView& view : sample.views(1)) {
      const long before = allocations;
      linear_scores(view, weights, intercepts, std::span(found).first(outputs));
      linear_probabilities(view, weights, intercepts, shares);
      linear_classes(view, weights, intercepts, best);
      const long made = allocations - before;
      check(made == 0);
      check_near(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-15);
      check(best[0] == std::ranges::max_element(shares) - shares.begin());
    }
  }
}

void the_logistic_gradient_vanishes() {
  for (const Index classes : {2, 4}) {
    const Sample sample(classes);
    LinearData data = sample.data();
    data.matrix = CscView<double, std::int32_t>{sample.by_columns.data(), sample.row_indices.data(),
                                                sample.column_offsets.data(), rows, columns};
    const LinearFit fit = fit_linear(data, {.C = 2, .tolerance = 1e-13});
    check(fit.summary.status == Status::converged, fit.summary.message);
    Values shares(rows * classes);
    linear_probabilities(sample.views()[0], fit.model.weights, fit.model.intercepts, shares);
    const Index skipped = classes == 2 ? 1 : 0;
    for (Index k = skipped; k < classes; ++k) {
      Values pull(columns + 1);
      for (Index i = 0; i < rows; ++i) {
        const double miss = 2 * ((sample.labels[i] == k ? 1 : 0) - shares[(i * classes) + k]);
        for (Index j = 0; j < columns; ++j) pull[j] += miss * sample.values[(i * columns) + j];
        pull[columns] += miss;
      }
      for (Index j = 0; j < columns; ++j)
        check_near(pull[j], fit.model.weights[((k - skipped) * columns) + j], 1e-4);
      check_near(pull[columns], 0, 1e-3);
    }
  }
}

void a_path_gives_the_separate_fits() {
  const Sample sample(3);
  const Values Cs{0.01, 0.3, 5};
  for (const auto& [loss, ratio] :
       {std::pair{LossType::logistic, 0.5}, std::pair{LossType::squared_hinge, 0.0},
        std::pair{LossType::squared_hinge, 1.0}, std::pair{LossType::hinge, 0.0}}) {
    LinearOptions options{.loss = {loss}, .l1_ratio = ratio, .tolerance = 1e-12};
    const auto path = fit_linear_path(sample.data(), options, Cs);
    for (Index k = 0; k < std::ssize(Cs); ++k) {
      options.C = Cs[k];
      check(path[k].summary.status == Status::converged, path[k].summary.message);
      check_same(path[k].model.weights, fit_linear(sample.data(), options).model.weights, 1e-4);
      check(path[k].dual.empty() == (loss != LossType::hinge));
    }
  }
}

void a_search_scores_held_out_rows_and_refits_the_best() {
  const Sample sample(3);
  const auto front = index_range(0, 200);
  const auto back = index_range(200, rows);
  const std::array<LogisticSearch::Split, 2> splits{{{front, back}, {back, front}}};
  const Values Cs{1e3, 1e-4, 0.3};
  const Values ratios{0};
  const LogisticSearch search{splits, Cs, ratios, LogisticSearch::Score::negated_log_loss};
  const LogisticSearchFit found = search_logistic(sample.data(), {.tolerance = 1e-12}, search);
  check(found.C == 0.3);
  const LinearOptions best{.C = 0.3, .tolerance = 1e-12};
  check_same(found.chosen.model.weights, fit_linear(sample.data(), best).model.weights, 1e-4);

  const LinearData training{sample.views(200)[0], std::span(sample.labels).first(200), 3};
  const LinearModel model = fit_linear(training, best).model;
  Values shares(rows * 3);
  linear_probabilities(sample.views()[0], model.weights, model.intercepts, shares);
  double sum = 0;
  for (const Index i : back)
    sum += std::log(shares[(3 * i) + static_cast<Index>(sample.labels[i])]);
  check_near(found.scores[2], sum / 100, 1e-5);
}

void mismatched_arguments_are_refused() {
  const Sample sample(3);
  const Values one{1};
  const auto beyond = index_range(0, rows + 1);
  const std::array<LogisticSearch::Split, 1> splits{{{beyond, beyond}}};
  check_refused([&] { search_logistic(sample.data(), {}, {splits, one, one}); }, "row 300 of 300");
  check_refused([&] { search_logistic(sample.data(), {}, {{}, one, one}); }, "one split");
  check_refused([&] { fit_linear({sample.views()[0], one, 2}, {}); }, "y has 1");
  check_refused([&] { fit_linear({sample.views()[0], sample.labels, 2}, {}); }, "class");
  check_refused([&] { fit_linear(sample.data(), {.C = -1}); }, "C ");
  check_refused([&] { fit_linear(sample.data(), {.penalty_factors = one}); }, "factor");
  check_refused([&] { linear_classes(sample.views()[0], Values(columns), one, {}); }, "300 values");
}

}  // namespace

std::vector<Test> tests() {
  return {
      {"every form predicts alike", every_form_predicts_alike_and_one_row_allocates_nothing},
      {"the logistic gradient vanishes", the_logistic_gradient_vanishes},
      {"a path gives the separate fits", a_path_gives_the_separate_fits},
      {"a search scores held-out rows", a_search_scores_held_out_rows_and_refits_the_best},
      {"mismatched arguments are refused", mismatched_arguments_are_refused},
  };
}

}  // namespace pyoptim::testing
