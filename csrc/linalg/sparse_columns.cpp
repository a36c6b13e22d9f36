#include "base/errors.hpp"
#include "linalg/columns.hpp"
#include "linalg/sparse_products.hpp"

namespace pyoptim {
namespace {

template <class T, class Place>
class SparseColumns final : public Columns {
 public:
  SparseColumns(const CsrView<T, Place>& view, std::shared_ptr<void> storage)
      : Columns(view.columns, view.rows, true), view_(view), storage_(std::move(storage)) {}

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
    const auto add_with = [&](const auto& gain) {
      if (shift != 0) {
        for_values(j, shift, {0, rows()},
                   [&](Index i, double x) { sums[i] += amount * gain(i) * x; });
        return;
      }
      const Index first = view_.offsets[j];
      sparse_add(view_.values + first, view_.indices + first, stored(j), amount, gain, sums);
    };
    if (gains == nullptr) {
      add_with([](Index) { return 1.0; });
    } else {
      add_with([gains](Index i) { return gains[i]; });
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
  std::shared_ptr<void> storage_;
};

}  // namespace

std::unique_ptr<Columns> sparse_columns(const Lines& lines) {
  return std::visit(
      [&](const auto& view) -> std::unique_ptr<Columns> {
        if constexpr (requires { view.offsets; }) {
          return std::unique_ptr<Columns>(new SparseColumns(view, lines.storage));
        } else {
          refuse("Expected a sparse matrix.");
        }
      },
      lines.view);
}

}  // namespace pyoptim
