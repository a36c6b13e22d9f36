#include <algorithm>

#include "harness.hpp"
#include "kernel/training_kernel.hpp"

namespace pyoptim::testing {
namespace {

double formula(const Kernel& kernel, const double* x, const double* z, Index width) {
  double product = 0;
  double squares = 0;
  double distance = 0;
  for (Index k = 0; k < width; ++k) {
    product += x[k] * z[k];
    squares += (x[k] - z[k]) * (x[k] - z[k]);
    distance += std::abs(x[k] - z[k]);
  }
  const double inner = (kernel.gamma * product) + kernel.coef0;
  switch (kernel.type) {
    case KernelType::polynomial:
      return std::pow(inner, kernel.degree);
    case KernelType::rbf:
      return std::exp(-kernel.gamma * squares);
    case KernelType::sigmoid:
      return std::tanh(inner);
    case KernelType::laplacian:
      return std::exp(-kernel.gamma * distance);
    default:
      return product;
  }
}

template <class T>
void check_values(const Kernel& kernel, Index width, double density) {
  constexpr Index count = 101;
  constexpr Index stride = 128;
  Random random(width);
  const std::vector<double> values = random_values(count * width, random, density);
  const MatrixView data = DenseView<double>{values.data(), count, width};
  const std::vector<Index> rows = index_range(0, count);
  const Team team({});
  const Layout layout(data, rows, KernelFunction(kernel, false));
  const FeatureKernel<T> matrix(data, rows, layout);
  const auto columns = matrix.columns(team);
  columns->assign(rows, team);
  std::vector<T> out(count * stride);
  columns->values(rows, out.data(), stride, 0);
  for (const Index i : rows) {
    for (const Index j : rows) {
      const double wanted = formula(kernel, &values[i * width], &values[j * width], width);
      check_near(out[(i * stride) + j], wanted, 200 * unit_roundoff<T> * (1 + std::abs(wanted)));
      check(out[(i * stride) + j] == out[(j * stride) + i], "not symmetric to the bit");
    }
  }
}

void tiles_follow_the_formulas() {
  for (const auto type : {KernelType::linear, KernelType::polynomial, KernelType::rbf,
                          KernelType::sigmoid, KernelType::laplacian}) {
    for (const auto& [width, density] :
         {std::pair(1, 1.0), {16, 1.0}, {37, 1.0}, {90, 0.1}, {700, 0.05}}) {
      check_values<float>({type, 0.1, 3, 0.5}, width, density);
      check_values<double>({type, 0.1, 3, 0.5}, width, density);
    }
  }
}

void the_cache_changes_no_bit() {
  constexpr Index count = 900;
  constexpr Index width = 200;
  Random random(0);
  const std::vector<double> values = random_values(count * width, random);
  const std::vector<Index> all = index_range(0, count);
  const std::vector<double> weights = random_values(150, random);
  const Team team({});
  std::vector<double> first;
  for (const Index budget : {0, 200'000, 10'000'000}) {
    CacheMemory memory(budget, RowCache<double>::padded_bytes(count));
    TrainingKernel kernel(DenseView<double>{values.data(), count, width}, {KernelType::rbf, 0.01},
                          {}, all, {{0, 400}, {400, count}}, true, memory, team);
    const CachedRegion<float> region = kernel.region<float>(index_range(0, 2));
    CachedKernel<float> cached(kernel.matrix<float>(team), region, team);
    check(cached.reads_rows(count));
    std::vector<double> sums(count);
    cached.multiply(all, index_range(300, 450), weights, sums);
    cached.multiply(all, index_range(350, 500), weights, sums);
    if (first.empty()) first = sums;
    check(sums == first);
  }
}

void the_cache_keeps_to_its_budget_and_reuses_memory() {
  CacheMemory memory(100'000, RowCache<float>::padded_bytes(1000));
  for (int use = 0; use < 2; ++use) {
    RowCache<float> cache(memory, 100, 1000, 1);
    Index rows = 0;
    while (cache.claim() != nullptr) ++rows;
    check(rows == 24, text(rows, " rows of 4,000 bytes"));
  }
}

}  // namespace

std::vector<Test> tests() {
  return {{"tiles follow the formulas", tiles_follow_the_formulas},
          {"the cache changes no bit", the_cache_changes_no_bit},
          {"the cache keeps to its budget", the_cache_keeps_to_its_budget_and_reuses_memory}};
}

}  // namespace pyoptim::testing
