#include "kernel/cached_kernel.hpp"

#include <algorithm>
#include <array>

namespace pyoptim {
namespace {

// Cycles for one value. Reading pays its share of storing; gathering misses a cache line.
constexpr double read_cycles = 2.5;
constexpr double gather_cycles = 4;

Indices within(Indices ids, Segment segment) {
  return {std::ranges::lower_bound(ids, segment.begin), std::ranges::lower_bound(ids, segment.end)};
}

}  // namespace

template <class T>
CachedKernel<T>::CachedKernel(const KernelMatrix<T>& matrix, const CachedRegion<T>& region,
                              const Team& team)
    : region_(&region),
      team_(&team),
      routines_(&simd::routines<T>()),
      cost_(matrix.cost()),
      direct_(matrix, team),
      workspaces_(team.size()) {
  stored_.kernel = matrix.columns(team);
  passing_.kernel = matrix.columns(team);
}

template <class T>
std::pair<RowCache<T>*, Index> CachedKernel<T>::locate(Index row, Index segment) const {
  const std::vector<Segment>& segments = region_->segments;
  Index own = 0;
  while (row >= segments[own].end && own + 1 < std::ssize(segments)) ++own;
  return {region_->caches[(own * segments.size()) + segment].get(), row - segments[own].begin};
}

template <class T>
bool CachedKernel<T>::reads_rows(Index rows, Index columns) const {
  Index length = 0;
  for (const Segment& segment : region_->segments) length += segment.size();
  const auto computed = static_cast<double>(rows * round_up(columns, cost_.column_group));
  return computed * cost_.cycles_per_value > static_cast<double>(length * columns) * read_cycles;
}

template <class T>
void CachedKernel<T>::multiply(Indices rows, Indices columns, std::span<const double> weights,
                               std::span<double> out) {
  const Index count = std::ssize(columns);
  if (!reads_rows(std::ssize(rows), count)) {
    direct_.multiply(rows, columns, weights, out);
    return;
  }
  std::ranges::fill(out, 0.0);
  for (Index segment = 0; segment < std::ssize(region_->segments); ++segment) {
    const Indices part = within(rows, region_->segments[segment]);
    for (Index first = 0; first < count && !part.empty(); first += cost_.columns) {
      add_batch(segment, part, slice(columns, first, cost_.columns), &weights[first],
                &out[part.data() - rows.data()]);
    }
  }
}

template <class T>
void CachedKernel<T>::plan_batch(Index segment, Index wanted, Indices columns) {
  batch_rows_.clear();
  for (const Index column : columns) {
    const auto [cache, row] = locate(column, segment);
    batch_rows_.push_back(cache->find(row));
  }
  // A pass over a whole segment for a few new rows is put off until there are more.
  const bool worth_storing = 2 * wanted >= region_->segments[segment].size() ||
                             std::ranges::count(batch_rows_, nullptr) >= cost_.column_group;
  for (Missing* missing : {&stored_, &passing_}) {
    missing->columns.clear();
    missing->places.clear();
    missing->rows.clear();
  }
  for (Index j = 0; j < std::ssize(columns); ++j) {
    if (batch_rows_[j] != nullptr) continue;
    T* room = worth_storing ? locate(columns[j], segment).first->claim() : nullptr;
    Missing& missing = room != nullptr ? stored_ : passing_;
    missing.columns.push_back(columns[j]);
    missing.places.push_back(j);
    missing.rows.push_back(room);
    batch_rows_[j] = room;
  }
  for (Missing* missing : {&stored_, &passing_}) {
    if (!missing->columns.empty()) missing->kernel->assign(missing->columns, *team_);
  }
}

template <class T>
void CachedKernel<T>::add_batch(Index segment, Indices rows, Indices columns, const double* weights,
                                double* out) {
  plan_batch(segment, std::ssize(rows), columns);
  const Segment whole = region_->segments[segment];
  const Index computed =
      (whole.size() * round_up(std::ssize(stored_.columns), cost_.column_group)) +
      (std::ssize(rows) * round_up(std::ssize(passing_.columns), cost_.column_group));
  const double cycles = (static_cast<double>(computed) * cost_.cycles_per_value) +
                        static_cast<double>(whole.size() * std::ssize(columns));
  // Long chunks stream better; short ones balance the threads and keep passing rows small.
  const Index longest = passing_.columns.size() > 128 ? 512 : 2048;
  const Index chunks = round_up(divide_up(whole.size(), longest), 2 * Index{team_->size()});
  const Index length = round_up(divide_up(whole.size(), chunks), cost_.rows);
  team_->for_each(divide_up(whole.size(), length), cycles, [&](Index task, int worker) {
    const Index begin = whole.begin + (task * length);
    const Segment chunk{begin, std::min(whole.end, begin + length)};
    const Indices part = within(rows, chunk);
    if (!stored_.columns.empty()) store_chunk(whole, chunk, worker);
    if (!part.empty()) {
      add_chunk(whole, chunk, part, weights, out + (part.data() - rows.data()), worker);
    }
  });
  for (Index j = 0; j < std::ssize(stored_.columns); ++j) {
    const auto [cache, row] = locate(stored_.columns[j], segment);
    cache->publish(row, stored_.rows[j]);
  }
}

template <class T>
bool CachedKernel<T>::is_stored(Index row) const {
  for (Index segment = 0; segment < std::ssize(region_->segments); ++segment) {
    const auto [cache, place] = locate(row, segment);
    if (cache->find(place) == nullptr) return false;
  }
  return true;
}

/// Several rows at a time, since memory delivers several streams far faster than one.
template <class T>
void CachedKernel<T>::gather(Indices rows, Indices places, Indices columns, T* out,
                             Index stride) const {
  constexpr Index streams = 8;
  for (Index segment = 0; segment < std::ssize(region_->segments); ++segment) {
    const Segment whole = region_->segments[segment];
    const Indices part = within(columns, whole);
    for (Index first = 0; first < std::ssize(places); first += streams) {
      std::array<const T*, streams> from{};
      std::array<T*, streams> to{};
      for (Index s = 0; s < streams; ++s) {
        const Index place = places[std::min(first + s, std::ssize(places) - 1)];
        const auto [cache, row] = locate(rows[place], segment);
        from[s] = cache->find(row);
        to[s] = out + (place * stride) + (part.data() - columns.data());
      }
      for (Index j = 0; j < std::ssize(part); ++j) {
        const Index column = part[j] - whole.begin;
        for (Index s = 0; s < streams; ++s) to[s][j] = from[s][column];
      }
    }
  }
}

/// Rows that are stored are read, which by symmetry spares their values in every later row too.
template <class T>
void CachedKernel<T>::fill(Indices rows, Indices columns, KernelColumns<T>& kernel, T* out,
                           Index stride, int worker) {
  const Index count = std::ssize(columns);
  const bool may_gather =
      columns.back() < region_->segments.back().end &&
      cost_.cycles_per_value * static_cast<double>(round_up(count, cost_.column_group)) >
          gather_cycles * static_cast<double>(count);
  std::vector<Index>& computed = workspaces_[worker].computed;
  std::vector<Index>& gathered = workspaces_[worker].gathered;
  computed.clear();
  gathered.clear();
  const auto missing = [&](Index row) { return !may_gather || !is_stored(row); };
  // Stored rows fill up the last register tile, which costs as much part empty.
  const Index needed = std::ranges::count_if(rows, missing);
  Index spare = round_up(needed, cost_.row_group) - needed;
  for (const Index row : rows) {
    if (missing(row) || spare-- > 0) computed.push_back(row);
  }
  if (!computed.empty()) kernel.values(computed, out, stride, worker);
  // Computed rows land at the top, and move down to their places.
  for (Index i = std::ssize(rows) - 1; i >= std::ssize(computed); --i) {
    if (computed.empty() || computed.back() != rows[i]) {
      gathered.push_back(i);
    } else {
      computed.pop_back();
      std::copy_n(out + (std::ssize(computed) * stride), count, out + (i * stride));
    }
  }
  gather(rows, gathered, columns, out, stride);
}

template <class T>
void CachedKernel<T>::store_chunk(Segment whole, Segment chunk, int worker) {
  const Index count = std::ssize(stored_.columns);
  const Index stride = round_up(count, simd::padding) + routines_->lanes;
  T* tile = workspaces_[worker].tile.reserve(cost_.rows * stride);
  for (Index first = chunk.begin; first < chunk.end; first += cost_.rows) {
    team_->poll();
    const auto rows = index_range(first, std::min(first + cost_.rows, chunk.end));
    fill(rows, stored_.columns, *stored_.kernel, tile, stride, worker);
    routines_->scatter_columns({tile, std::ssize(rows), stride}, count, stored_.rows.data(),
                               first - whole.begin);
  }
}

template <class T>
void CachedKernel<T>::compute_passing(Segment chunk, Indices rows, int worker) {
  Workspace& workspace = workspaces_[worker];
  const Index count = std::ssize(passing_.columns);
  const Index stride = round_up(count, simd::padding) + routines_->lanes;
  const Index length = RowCache<T>::padded_bytes(chunk.size()) / Index{sizeof(T)};
  T* tile = workspace.tile.reserve(cost_.rows * stride);
  T* passing = workspace.passing_rows.reserve(count * length);
  std::fill_n(passing, count * length, T{0});
  for (Index first = 0; first < std::ssize(rows); first += cost_.rows) {
    team_->poll();
    const Indices part = slice(rows, first, cost_.rows);
    fill(part, passing_.columns, *passing_.kernel, tile, stride, worker);
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i < std::ssize(part); ++i) {
        passing[(j * length) + part[i] - chunk.begin] = tile[(i * stride) + j];
      }
    }
  }
  for (Index j = 0; j < count; ++j) workspace.rows[passing_.places[j]] = passing + (j * length);
}

template <class T>
void CachedKernel<T>::add_chunk(Segment whole, Segment chunk, Indices rows, const double* weights,
                                double* out, int worker) {
  Workspace& workspace = workspaces_[worker];
  workspace.rows.clear();
  for (const T* row : batch_rows_) {
    workspace.rows.push_back(row == nullptr ? nullptr : row + (chunk.begin - whole.begin));
  }
  if (!passing_.columns.empty()) compute_passing(chunk, rows, worker);
  workspace.sums.assign(chunk.size(), 0.0);
  routines_->add_rows(workspace.rows.data(), weights, std::ssize(workspace.rows), chunk.size(),
                      workspace.sums.data());
  for (const Index row : rows) *out++ += workspace.sums[row - chunk.begin];
}

template <class T>
void CachedKernel<T>::square_block(Indices ids, T* out, Index stride) {
  const Index count = std::ssize(ids);
  const bool all_stored = cost_.cycles_per_value > gather_cycles &&
                          std::ranges::all_of(ids, [&](Index id) { return is_stored(id); });
  if (!all_stored) passing_.kernel->assign(ids, *team_);
  team_->for_ranges(count, cost_.rows, cost_.cycles_per_value * static_cast<double>(count),
                    [&](Index begin, Index end, int worker) {
                      fill(slice(ids, begin, end - begin), ids, *passing_.kernel,
                           out + (begin * stride), stride, worker);
                      for (Index i = begin; i < end; ++i) {
                        std::fill(out + (i * stride) + count, out + ((i + 1) * stride), T{0});
                      }
                    });
}

template class CachedKernel<float>;
template class CachedKernel<double>;

}  // namespace pyoptim
