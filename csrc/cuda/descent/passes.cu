// The passes over all of the examples.
#include "cuda/descent/examples.hpp"
#include "cuda/descent/products.cuh"
#include "objective/losses.hpp"

namespace pyoptim::cuda {
namespace {

/// About as many as a large card runs at once.
constexpr Index most_threads = 1 << 18;

Grid grid_for(Index items) { return grid_over(std::min(items, most_threads)); }

template <class T>
__global__ void multiply(DenseView<T> rows, const double* x, double* out) {
  for_products(
      rows, rows.rows, [](Index k) { return k; }, x,
      [&](Index k, double product) { out[k] = product; });
}

struct Terms {
  Loss loss;
  Index count;
  const double* targets;
  const double* weights;
};

__device__ double prediction_on(const DenseExamples::Line& line, Index k) {
  return line.origins[k] + (line.changes == nullptr ? 0 : line.step * line.changes[k]);
}

// Rows without weight are passed over, as their loss may overflow.
__global__ void derive(Terms terms, DenseExamples::Line line, double* slopes, double* values) {
  const Index k = thread_number();
  if (k >= terms.count) return;
  const double p = line.origins[k] = prediction_on(line, k);
  const double y = terms.targets == nullptr ? 0 : terms.targets[k];
  const double weight = terms.weights[k];
  with_loss(terms.loss, [&](const auto& loss) {
    slopes[k] = weight == 0 ? 0 : weight * loss.slope(p, y);
    values[k] = weight == 0 ? 0 : weight * loss.value(p, y);
  });
}

__global__ void derive_along(Terms terms, DenseExamples::Line line, double* pairs) {
  const Index k = thread_number();
  if (k >= terms.count) return;
  const double p = prediction_on(line, k);
  const double y = terms.targets[k];
  const double weight = terms.weights[k];
  const double change = line.changes[k];
  with_loss(terms.loss, [&](const auto& loss) {
    pairs[2 * k] = weight == 0 ? 0 : weight * loss.slope(p, y) * change;
    pairs[(2 * k) + 1] = weight == 0 ? 0 : weight * loss.curvature(p, y) * change * change;
  });
}

template <class T>
__global__ void add_rows(DenseView<T> rows, const double* factors, ColumnSums sums) {
  const auto entry = [&](Index k, Index j) { return rows.data[(k * rows.columns) + j]; };
  if (factors == nullptr) {
    sums.add(rows.rows, entry);
  } else {
    sums.add(rows.rows, [&](Index k, Index j) { return factors[k] * entry(k, j); });
  }
}

__global__ void add_slices(ColumnSums sums, double* out) {
  sums.for_totals([&](Index j, double total) { out[j] = total; });
}

/// out = the sum of factor * row. Null factors are ones.
template <class T>
void sum_rows(Lane& lane, const DenseView<T>& rows, const double* factors, Array<double>& partials,
              double* out) {
  ColumnSums sums = ColumnSums::plan(rows.rows, rows.columns, most_threads);
  sums.partials = partials.reserve(sums.size(), lane);
  launch(lane, grid_for(sums.size()), add_rows<T>, rows, factors, sums);
  launch(lane, grid_for(sums.columns * warp_size), add_slices, sums, out);
}

template <class T>
void multiply_rows(Lane& lane, const DenseView<T>& rows, const double* x, double* out) {
  launch(lane, grid_for(rows.rows * warp_size), multiply<T>, rows, x, out);
}

}  // namespace

void DenseExamples::predict(const Point& x, double* out) {
  const double* weights = point_.assign(x, lane_);
  std::visit([&](const auto& rows) { multiply_rows(lane_, rows, weights, out); }, rows_);
}

Evaluation DenseExamples::settle(const Line& line, const Loss& loss, const double* targets) {
  double* slopes = terms_.data();
  double* values = slopes + count_;
  launch(lane_, grid_over(count_), derive, Terms{loss, count_, targets, weights_.data()}, line,
         slopes, values);
  std::visit([&](const auto& rows) { sum_rows(lane_, rows, slopes, partials_, totals_.data()); },
             rows_);
  sum_rows(lane_, DenseView<double>{values, count_, 1}, nullptr, partials_,
           totals_.data() + columns_);
  Point totals(columns_ + 1);
  lane_.download(totals.data(), totals_.data(), columns_ + 1);
  lane_.wait();
  const double value = totals.back();
  totals.pop_back();
  return {value, std::move(totals)};
}

LinePoint DenseExamples::look(const Line& line) {
  launch(lane_, grid_over(count_), derive_along,
         Terms{loss_, count_, targets_.data(), weights_.data()}, line, terms_.data());
  sum_rows(lane_, DenseView<double>{terms_.data(), count_, 2}, nullptr, partials_, totals_.data());
  std::array<double, 2> totals{};
  lane_.download(totals.data(), totals_.data(), 2);
  lane_.wait();
  return {totals[0], totals[1]};
}

}  // namespace pyoptim::cuda
