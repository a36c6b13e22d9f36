#include <atomic>
#include <utility>

#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "linalg/columns.hpp"
#include "linalg/sparse_products.hpp"

namespace pyoptim {
namespace {

template <class T, class Place>
struct SparseCopy {
  Buffer<T> values;
  Buffer<Place> indices;
  std::vector<Index> offsets;

  [[nodiscard]] CsrView<T, Place> view(Index length) const {
    return {values.data(), indices.data(), offsets.data(), std::ssize(offsets) - 1, length};
  }
};

/// Refuses offsets and indices out of range, and tells whether each line's indices rise strictly.
template <class T, class Place>
bool check_lines(const CsrView<T, Place>& view, const Team& team) {
  require(view.offsets[0] >= 0 && std::is_sorted(view.offsets, view.offsets + view.rows + 1),
          "The sparse matrix is malformed: its offsets are negative or fall.");
  std::atomic<bool> ordered = true;
  const double length = static_cast<double>(view.offsets[view.rows]) / (view.rows + 1);
  const auto limit =
      static_cast<Place>(std::min<Index>(view.columns - 1, std::numeric_limits<Place>::max()));
  team.for_ranges(view.rows, 64, 2 + (length / 2), [&](Index begin, Index end, int) {
    const Index first = view.offsets[begin];
    const Index last = view.offsets[end];
    const Place* at = view.indices;
    // One loop over many lines is vectorised. Falls are then forgiven where a line begins.
    Place outside = first < last ? at[first] | (limit - std::max<Place>(at[first], 0)) : 0;
    std::make_unsigned_t<Place> falls = 0;
    for (Index k = first + 1; k < last; ++k) {
      outside |= at[k] | -static_cast<Place>(at[k] > limit);
      falls += at[k] <= at[k - 1] ? 1 : 0;
    }
    require(outside >= 0, "The sparse matrix is malformed: an index is out of range.");
    for (Index line = begin + 1; line < end; ++line) {
      const Index k = view.offsets[line];
      if (k > view.offsets[line - 1] && k < last) falls -= at[k] <= at[k - 1] ? 1 : 0;
    }
    if (falls != 0) ordered = false;
  });
  return ordered;
}

/// Its lines are in order, but an entry that was repeated still is.
template <class T, class Place>
SparseCopy<T, Place> turn(const CsrView<T, Place>& view, const Team& team) {
  require(view.rows <= std::numeric_limits<Place>::max(), "So many rows need 64-bit indices.");
  const Index count = view.offsets[view.rows] - view.offsets[0];
  const Index parts = std::clamp<Index>(count / (50'000 + (8 * view.columns)), 1, team.size());
  std::vector<std::vector<Index>> next(parts);
  const auto for_entries = [&](const auto& visit) {
    team.for_each(parts, 3.0 * count, [&](Index part, int) {
      next[part].resize(view.columns);
      Index* places = next[part].data();
      for (Index i = part * view.rows / parts; i < (part + 1) * view.rows / parts; ++i) {
        if (i % 1024 == 0) team.poll();
        for (Index k = view.offsets[i], end = view.offsets[i + 1]; k < end; ++k) {
          visit(i, k, places[view.indices[k]]++);
        }
      }
    });
  };
  for_entries([](Index, Index, Index) {});
  SparseCopy<T, Place> copy{Buffer<T>(count), Buffer<Place>(count),
                            std::vector<Index>(view.columns + 1)};
  Index total = 0;
  for (Index j = 0; j < view.columns; ++j) {
    for (auto& places : next) total += std::exchange(places[j], total);
    copy.offsets[j + 1] = total;
  }
  for_entries([&](Index i, Index k, Index place) {
    copy.indices[place] = static_cast<Place>(i);
    copy.values[place] = view.values[k];
  });
  return copy;
}

/// Sorts each line and adds up its repeats. The view may be of `out` itself.
template <class T, class Place>
void put_in_order(const CsrView<T, Place>& view, SparseCopy<T, Place>& out, const Team& team) {
  std::vector<Index> offsets{0};
  std::vector<std::pair<Place, T>> entries;
  for (Index line = 0, size = 0; line < view.rows; ++line) {
    if (line % 64 == 0) team.poll();
    entries.clear();
    for (Index k = view.offsets[line]; k < view.offsets[line + 1]; ++k) {
      entries.emplace_back(view.indices[k], view.values[k]);
    }
    std::ranges::sort(entries, {}, &std::pair<Place, T>::first);
    for (const auto& [place, value] : entries) {
      if (size > offsets.back() && out.indices[size - 1] == place) {
        out.values[size - 1] += value;
      } else {
        out.indices[size] = place;
        out.values[size++] = value;
      }
    }
    offsets.push_back(size);
  }
  out.offsets = std::move(offsets);
}

template <class T, class Place>
class SparseColumns final : public Columns {
 public:
  SparseColumns(const DataView& data, const CsrView<T, Place>& view, const Team& team)
      : Columns(data.rows(), data.columns(), true), view_(view) {
    bool ordered = check_lines(view, team);
    if (!data.transposed) {
      copy_ = turn(view, team);
      view_ = copy_.view(rows());
      ordered = ordered || check_lines(view_, team);
    }
    if (ordered) return;
    copy_.values.reserve(view_.offsets[count()]);
    copy_.indices.reserve(view_.offsets[count()]);
    put_in_order(view_, copy_, team);
    view_ = copy_.view(rows());
  }

  [[nodiscard]] Index stored(Index j) const override {
    return view_.offsets[j + 1] - view_.offsets[j];
  }

  [[nodiscard]] double dot(Index j, double shift, const double* other) const override {
    const Index first = view_.offsets[j];
    if (shift == 0)
      return sparse_dot(view_.values + first, view_.indices + first, stored(j), other);
    double sum = 0;
    for_values(j, shift, {0, rows()}, [&](Index i, double value) { sum += value * other[i]; });
    return sum;
  }

  void add(Index j, double shift, const double* gains, double amount, double* sums) const override {
    const Interval all{0, rows()};
    if (gains != nullptr) {
      for_values(j, shift, all, [=](Index i, double x) { sums[i] += amount * gains[i] * x; });
    } else if (shift != 0) {
      for_values(j, shift, all, [=](Index i, double x) { sums[i] += amount * x; });
    } else {
      const Interval at = within(j, all);
      sparse_add(
          view_.values + at.begin, view_.indices + at.begin, at.size(), amount,
          [](Index) { return 1.0; }, sums);
    }
  }

  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            double* out) const override {
    spread(j, shift, gains, scale, rows, out);
  }

  void read(Index j, double shift, const double* gains, double scale, Interval rows,
            float* out) const override {
    spread(j, shift, gains, scale, rows, out);
  }

  void list(Index j, double shift, Interval rows, std::vector<Index>& places,
            std::vector<double>& values) const override {
    if (shift == 0) {
      const Interval at = within(j, rows);
      places.insert(places.end(), view_.indices + at.begin, view_.indices + at.end);
      values.insert(values.end(), view_.values + at.begin, view_.values + at.end);
      return;
    }
    for_values(j, shift, rows, [&](Index i, double value) {
      places.push_back(i);
      values.push_back(value);
    });
  }

  [[nodiscard]] ColumnFrame frame(Index j, const RowWeights& weights) const override {
    const auto about = [&](double shift) {
      double first = 0;
      double second = 0;
      for_values(j, shift, {0, rows()}, [&](Index i, double value) {
        first += weights[i] * value;
        second += weights[i] * value * value;
      });
      const double rest = first / weights.total;
      return ColumnFrame{shift, rest, second - (first * rest)};
    };
    const ColumnFrame plain = about(0);
    // Only a column that is nearly full can have a mean so far beyond its spread.
    if (!(weights.total * plain.rest * plain.rest > 16 * plain.squares)) return plain;
    double typical = 0;
    spread(j, 0, nullptr, 1, {weights.heaviest, weights.heaviest + 1}, &typical);
    const ColumnFrame rough = about(typical);
    return rough.squares == 0 ? rough : about(rough.mean());
  }

 private:
  /// Where the column's entries in those rows are stored.
  [[nodiscard]] Interval within(Index j, Interval wanted) const {
    const Place* first = view_.indices + view_.offsets[j];
    const Place* last = view_.indices + view_.offsets[j + 1];
    if (wanted.begin > 0) first = std::lower_bound(first, last, wanted.begin);
    if (wanted.end < rows()) last = std::lower_bound(first, last, wanted.end);
    return {first - view_.indices, last - view_.indices};
  }

  /// Calls `visit(row, value - shift)` wherever that may not be zero.
  template <class Visit>
  void for_values(Index j, double shift, Interval rows, const Visit& visit) const {
    const Interval at = within(j, rows);
    if (shift == 0) {
      for (Index k = at.begin; k < at.end; ++k) visit(view_.indices[k], view_.values[k]);
      return;
    }
    for (Index i = rows.begin, k = at.begin; i < rows.end; ++i) {
      visit(i, (k < at.end && view_.indices[k] == i ? view_.values[k++] : 0) - shift);
    }
  }

  template <class Out>
  void spread(Index j, double shift, const double* gains, double scale, Interval rows,
              Out* out) const {
    std::fill_n(out, rows.size(), Out{0});
    for_values(j, shift, rows, [=](Index i, double value) {
      out[i - rows.begin] = static_cast<Out>(scale * value * (gains == nullptr ? 1 : gains[i]));
    });
  }

  CsrView<T, Place> view_;  // its rows are the columns
  SparseCopy<T, Place> copy_;
};

}  // namespace

std::unique_ptr<Columns> sparse_columns(const DataView& data, const Team& team) {
  return std::visit(
      [&](const auto& view) -> std::unique_ptr<Columns> {
        if constexpr (requires { view.offsets; }) {
          return std::unique_ptr<Columns>(new SparseColumns(data, view, team));
        } else {
          refuse("Expected a sparse matrix.");
        }
      },
      data.matrix);
}

}  // namespace pyoptim
