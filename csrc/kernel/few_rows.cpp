#include "kernel/few_rows.hpp"

#include "kernel/given_kernel.hpp"
#include "linalg/gram_matrix.hpp"
#include "linalg/rows.hpp"

namespace pyoptim {
namespace {

Table scaled_products(const MatrixView& data, Indices order, const Layout& layout,
                      const Team& team) {
  const Rows all = Rows::of_sound(data);
  const BlockSource source = [&](Interval rows, Interval columns, double* out) {
    for (Index i = rows.begin; i < rows.end; ++i, out += columns.size()) {
      all.read_dense(order[i], columns.begin, columns.size(), layout.dense_centre() + columns.begin,
                     layout.function().scale, out);
    }
  };
  return gram_of_rows(std::ssize(order), layout.width(), source, team);
}

}  // namespace

std::unique_ptr<KernelMatrix<double>> few_rows_kernel(const MatrixView& data, Indices order,
                                                      const Layout& layout,
                                                      std::vector<RowRounding>& rounding,
                                                      const Team& team) {
  const Index count = std::ssize(order);
  const KernelFunction& function = layout.function();
  const bool by_rows =
      contiguous_row<float>(data, 0) != nullptr || contiguous_row<double>(data, 0) != nullptr;
  if (!by_rows || layout.sparse() || function.shape.measure != simd::Measure::product ||
      count >= float32_rows || layout.width() < std::max<Index>(4 * count, 512)) {
    return nullptr;
  }
  const Table products = scaled_products(data, order, layout, team);
  const Index stride = round_up(count, simd::padding);
  std::vector<double> own_terms(stride);
  std::vector<RowRounding> found;
  Buffer<double> values(count * stride);
  for (Index i = 0; i < count; ++i) {
    const double norm = products(i, i);
    own_terms[i] = function.own_term(norm, 0);
    const RowSize size{norm, own_terms[i], layout.width()};
    if (!function.can_hold<double>(size) || 2 * own_terms[i] > direct_distance_limit)
      return nullptr;
    found.push_back({function.sensitivity(size), std::bit_cast<std::uint64_t>(norm)});
    std::fill(std::ranges::copy(products.column(i), &values[i * stride]).out,
              values.data() + ((i + 1) * stride), 0.0);
  }
  simd::routines<double>().apply_curve(function.shape, own_terms.data(),
                                       {nullptr, own_terms.data(), stride, 0},
                                       {values.data(), count, stride});
  rounding = std::move(found);
  return table_kernel(std::move(values), count, stride);
}

}  // namespace pyoptim
