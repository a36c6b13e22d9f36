#include "kernel/prepared_rows.hpp"

#include <bit>
#include <cmath>

namespace pyoptim {
namespace {

constexpr Index rows_per_task = 128;

template <class T, class Visit>
void for_each_difference(const simd::Entry<T>* x, const simd::Entry<T>* x_end,
                         const simd::Entry<T>* z, const simd::Entry<T>* z_end, const Visit& visit) {
  while (x != x_end || z != z_end) {
    const bool in_x = x != x_end && (z == z_end || x->column <= z->column);
    const bool in_z = z != z_end && (x == x_end || z->column <= x->column);
    visit((in_x ? (x++)->value : 0.0) - (in_z ? (z++)->value : 0.0));
  }
}

}  // namespace

template <class T>
void PreparedRows<T>::make_room(Index count) {
  sizes_.resize(count);
  if (layout_->sparse()) {
    sparse_rows_.resize(count);
    entries_.resize(std::max<Index>(divide_up(count, rows_per_task), 1));
  } else {
    // Rows a multiple of 1 KiB apart would evict each other from the nearest cache.
    stride_ = layout_->width() + (layout_->width() * sizeof(T) % 1024 == 0 ? 16 : 0);
    values_.reserve(count * stride_);
  }
}

template <class T>
void PreparedRows<T>::assign(const MatrixView& data, Indices rows, const Team& team) {
  const Index count = std::ssize(rows);
  const Index tasks = divide_up(count, rows_per_task);
  make_room(count);
  const Index per_row = mean_row_length(data);
  const Index cycles = count * (40 + (per_row * (layout_->sparse() ? 8 : 1)));
  team.for_each(tasks, static_cast<double>(cycles), [&](Index task, int) {
    const Index begin = task * rows_per_task;
    const Index end = std::min(count, begin + rows_per_task);
    Scratch scratch;
    if (layout_->sparse()) {
      assign_sparse(data, rows, begin, end, scratch, entries_[task]);
      entries_[task].shrink_to_fit();
      point_at(entries_[task], begin, scratch.bounds);
    } else {
      assign_dense(data, rows, begin, end, scratch);
    }
  });
}

template <class T>
void PreparedRows<T>::assign(const MatrixView& data, Indices rows, Scratch& scratch) {
  make_room(std::ssize(rows));
  if (layout_->sparse()) {
    assign_sparse(data, rows, 0, std::ssize(rows), scratch, entries_[0]);
    entries_[0].reserve(scratch.found.size());
    point_at(entries_[0], 0, scratch.bounds);
  } else {
    assign_dense(data, rows, 0, std::ssize(rows), scratch);
  }
}

template <class T>
void PreparedRows<T>::assign_dense(const MatrixView& data, Indices rows, Index begin, Index end,
                                   Scratch& scratch) {
  const KernelFunction& function = layout_->function();
  const Index width = layout_->width();
  const double* centre = layout_->dense_centre();
  RowReader& reader = scratch.reader;
  reader.read_from(data);
  for (Index i = begin; i < end; ++i) {
    T* out = values_.data() + (i * stride_);
    const auto* floats = contiguous_row<float>(data, rows[i]);
    if (floats != nullptr) {
      routines_->map_floats(floats, {centre}, function.scale, width, out);
    } else {
      routines_->map_doubles(reader.dense(rows[i]), {centre}, function.scale, width, out);
    }
    const double norm = routines_->row_norm(out, nullptr, nullptr, width);
    sizes_[i] = {norm, function.own_term(norm, 0), width};
  }
}

template <class T>
void PreparedRows<T>::assign_sparse(const MatrixView& data, Indices rows, Index begin, Index end,
                                    Scratch& scratch, std::vector<simd::Entry<T>>& entries) {
  const KernelFunction& function = layout_->function();
  RowReader& reader = scratch.reader;
  reader.read_from(data);
  const Index width = layout_->width();
  const double* centre = layout_->dense_centre();
  const bool read_whole =
      centre != nullptr && (!is_sparse(data) || 4 * std::ssize(layout_->centre()) > width);
  auto& found = scratch.found;
  auto& rare = scratch.rare;
  auto& bounds = scratch.bounds;
  bounds.assign(1, 0);
  entries.clear();
  for (Index i = begin; i < end; ++i) {
    std::size_t count = 0;
    const auto keep = [&](Index column, double value) {
      const auto scaled = static_cast<T>(value * function.scale);
      found[count] = {static_cast<std::uint32_t>(column), scaled};
      count += scaled != 0 ? 1 : 0;
    };
    if (read_whole) {
      found.resize(width);
      const double* values = reader.dense(rows[i]);
      for (Index k = 0; k < width; ++k) keep(k, values[k] - centre[k]);
    } else {
      const auto elements = reader.nonzeros(rows[i]);
      found.resize(std::max(found.size(), elements.size() + layout_->centre().size()));
      for_each_centred(elements, layout_->centre(), keep);
    }
    double squares = 0;
    double one_norm = 0;
    std::size_t common = 0;
    std::size_t rare_count = 0;
    rare.resize(found.size());
    for (const auto [column, value] : std::span(found).first(count)) {
      squares += static_cast<double>(value) * value;
      one_norm += std::abs(value);
      const Index slot = layout_->slot(column);
      found[common] = {static_cast<std::uint32_t>(slot), value};
      rare[rare_count] = {column, value};
      common += slot >= 0 ? 1 : 0;
      rare_count += slot >= 0 ? 0 : 1;
    }
    entries.insert(entries.end(), found.begin(), found.begin() + common);
    bounds.push_back(std::ssize(entries));
    entries.insert(entries.end(), rare.begin(), rare.begin() + rare_count);
    bounds.push_back(std::ssize(entries));
    sizes_[i] = {squares, function.own_term(squares, one_norm), static_cast<Index>(count)};
  }
}

template <class T>
void PreparedRows<T>::point_at(const std::vector<simd::Entry<T>>& entries, Index begin,
                               Indices bounds) {
  for (Index i = 0; 2 * i + 1 < std::ssize(bounds); ++i) {
    const Index* bound = &bounds[2 * i];
    sparse_rows_[begin + i] = {entries.data() + bound[0], entries.data() + bound[1],
                               entries.data() + bound[2]};
  }
}

template <class T>
std::uint64_t PreparedRows<T>::fingerprint(Index row) const {
  std::uint64_t hash = 0;
  const auto mix = [&](double value) {
    hash = (hash * 0x9e3779b97f4a7c15U) + std::bit_cast<std::uint32_t>(static_cast<float>(value));
  };
  const Index terms = sizes_[row].terms;
  mix(sizes_[row].squared_norm);
  for (Index k = 0; k < terms; k += 1 + (terms / 4)) {
    mix(layout_->sparse() ? sparse(row).begin[k].value : dense(row)[k]);
  }
  return hash;
}

template <class T>
double PreparedRows<T>::direct_exponent(Index row, const PreparedRows& others, Index other) const {
  const bool squared = layout_->function().shape.measure == simd::Measure::product;
  double exponent = 0;
  const auto add = [&](double gap) { exponent -= squared ? gap * gap / 2 : std::abs(gap); };
  if (layout_->sparse()) {
    const simd::SparseRow<T>& x = sparse(row);
    const simd::SparseRow<T>& z = others.sparse(other);
    for_each_difference(x.begin, x.rare, z.begin, z.rare, add);
    for_each_difference(x.rare, x.end, z.rare, z.end, add);
  } else {
    for (Index k = 0; k < layout_->width(); ++k) add(dense(row)[k] - others.dense(other)[k]);
  }
  return exponent;
}

template class PreparedRows<float>;
template class PreparedRows<double>;

}  // namespace pyoptim
