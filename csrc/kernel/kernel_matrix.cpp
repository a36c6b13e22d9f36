#include "kernel/kernel_matrix.hpp"

#include <algorithm>

#include "simd/routines.hpp"

namespace pyoptim {

template <class T>
void KernelProducts<T>::multiply(Indices rows, Indices columns, std::span<const double> weights,
                                 std::span<double> out) {
  std::ranges::fill(out, 0.0);
  if (rows.empty() || columns.empty()) return;

  const Index count = std::ssize(columns);
  const Index batch = round_up(divide_up(count, divide_up(count, cost_.columns)), simd::padding);
  double* padded = weights_.reserve(batch);
  for (Index first = 0; first < count; first += batch) {
    const Indices part = slice(columns, first, batch);
    const Index size = std::ssize(part);
    std::fill(std::copy_n(&weights[first], size, padded), padded + batch, 0.0);
    columns_->assign(part, *team_);
    const auto computed = static_cast<double>(round_up(size, cost_.column_group));
    team_->for_ranges(std::ssize(rows), cost_.rows, cost_.cycles_per_value * computed,
                      [&](Index begin, Index end, int worker) {
                        columns_->add_sums(slice(rows, begin, end - begin), padded, &out[begin],
                                           worker);
                      });
  }
}

template class KernelProducts<float>;
template class KernelProducts<double>;

}  // namespace pyoptim
