#include "kernel/kernel_matrix.hpp"

#include <algorithm>

#include "linalg/vectors.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace {

/// The positions in an ascending list of what another has too, and of the rest.
struct Overlap {
  Overlap(Indices list, Indices other) {
    auto next = other.begin();
    for (Index k = 0; k < std::ssize(list); ++k) {
      while (next != other.end() && *next < list[k]) ++next;
      const bool found = next != other.end() && *next == list[k];
      (found ? shared : rest).push_back(k);
      next += found ? 1 : 0;
    }
  }

  std::vector<Index> shared;
  std::vector<Index> rest;
};

}  // namespace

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

template <class T>
void KernelProducts<T>::multiply_overlapping(Indices rows, Indices columns,
                                             std::span<const double> weights,
                                             std::span<double> out) {
  // Below these, storing the values and a second sum cost what they save.
  constexpr double least_cycles = 6;
  constexpr Index least_shared = 1024;
  const bool may_gain = cost_.symmetric && cost_.cycles_per_value >= least_cycles;
  const Overlap of_rows(may_gain ? rows : Indices(), columns);
  if (std::ssize(of_rows.shared) < least_shared) {
    multiply(rows, columns, weights, out);
    return;
  }
  const Overlap of_columns(columns, rows);
  std::vector<double> sums(of_rows.rest.size());
  multiply(gather(rows, of_rows.rest), columns, weights, sums);
  scatter(sums, of_rows.rest, out);

  const std::vector<Index> shared = gather(rows, of_rows.shared);
  sums.resize(shared.size());
  multiply(shared, gather(columns, of_columns.rest), gather(weights, of_columns.rest), sums);
  add_square(shared, gather(weights, of_columns.shared), sums);
  scatter(sums, of_rows.shared, out);
}

/// sums += K(ids, ids) weights, from the blocks on and below the diagonal.
template <class T>
void KernelProducts<T>::add_square(Indices ids, std::span<const double> weights,
                                   std::span<double> sums) {
  constexpr Index least_batches = 6;
  constexpr Index most_tasks = 64;  // whatever the threads, so that the sums do not depend on them
  const simd::Routines<T>& routines = simd::routines<T>();
  const Index count = std::ssize(ids);
  const Index batch =
      std::min(cost_.columns, round_up(divide_up(count, least_batches), simd::padding));
  const Index stride = batch + routines.lanes;
  std::vector<Buffer<T>> tiles(team_->size());
  std::vector<double> column_sums;
  for (Index first = 0; first < count; first += batch) {
    const Index size = std::min(batch, count - first);
    columns_->assign(slice(ids, first, size), *team_);
    const Index length = round_up(divide_up(count - first, most_tasks), cost_.rows);
    const Index tasks = divide_up(count - first, length);
    column_sums.assign(tasks * size, 0.0);
    const double cycles = cost_.cycles_per_value * static_cast<double>(size * (count - first));
    team_->for_each(tasks, cycles, [&](Index task, int worker) {
      T* tile = tiles[worker].reserve(cost_.rows * stride);
      std::vector<const T*> below;
      std::vector<double> some(size);
      const Index end = std::min(count, first + ((task + 1) * length));
      for (Index top = first + (task * length); top < end; top += cost_.rows) {
        team_->poll();
        const Index bottom = std::min(end, top + cost_.rows);
        columns_->values(slice(ids, top, bottom - top), tile, stride, worker);
        below.clear();
        for (Index i = top; i < bottom; ++i) {
          const T* values = tile + ((i - top) * stride);
          routines.add_dots(values, &weights[first], 1, 0, size, &sums[i]);
          if (i >= first + size) below.push_back(values);
        }
        if (below.empty()) continue;
        std::ranges::fill(some, 0.0);
        routines.add_rows(below.data(), &weights[bottom - std::ssize(below)], std::ssize(below),
                          size, some.data());
        add_scaled(1, some, slice(std::span(column_sums), task * size, size));
      }
    });
    for (Index task = 0; task < tasks; ++task) {
      add_scaled(1, slice(std::span(column_sums), task * size, size), slice(sums, first, size));
    }
  }
}

template class KernelProducts<float>;
template class KernelProducts<double>;

}  // namespace pyoptim
