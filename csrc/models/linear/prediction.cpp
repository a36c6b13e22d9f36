// The scores of every linear model, read from the caller's matrix as it lies.
#include "models/linear/prediction.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/team.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/sparse_products.hpp"
#include "pyoptim/linear_model.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace {

/// Scores are made this many at a time, on the stack.
constexpr Index block_scores = 2048;
/// What `add_rows` takes in one sweep.
constexpr Index group = 8;
/// Less work needs neither threads nor polling, whose team would be the only allocation.
constexpr double cycles_for_a_team = 2e5;

template <class View>
bool lies_by_columns(const View& view) {
  if constexpr (requires { view.row_stride; }) {
    return view.row_stride == 1 && view.column_stride != 1;
  }
  return false;
}

class Scorer {
 public:
  Scorer(const MatrixView& matrix, std::span<const double> weights,
         std::span<const double> intercepts)
      : matrix_(matrix),
        weights_(weights.data()),
        intercepts_(intercepts),
        outputs_(std::ssize(intercepts)),
        columns_(column_count(matrix)) {
    require(outputs_ > 0 && std::ssize(weights) == columns_ * outputs_, "The model has ",
            weights.size(), " coefficients, which does not suit ", columns_, " features and ",
            outputs_, " outputs.");
    const bool repaid = row_count(matrix) > 1 && stored_count(matrix) > 2 * columns_;
    if (is_sparse(matrix) && outputs_ >= 4 && repaid) turn_weights();
  }

  /// Calls `use(first row, rows, their scores)` on blocks that cover the matrix.
  template <class Use>
  void for_blocks(const Control& control, const Use& use) const {
    const auto cover = [&](Index begin, Index end, int) {
      std::array<double, block_scores> on_stack;  // NOLINT(*-member-init)
      std::vector<double> on_heap(outputs_ > block_scores ? outputs_ : 0);
      double* scores = on_heap.empty() ? on_stack.data() : on_heap.data();
      const Index most = std::max<Index>(block_scores / outputs_, 1);
      for (Index first = begin; first < end; first += most) {
        const Index count = std::min(most, end - first);
        score(first, count, scores);
        use(first, count, scores);
      }
    };
    const Index rows = row_count(matrix_);
    const double cycles = (10.0 * rows + 0.5 * stored_count(matrix_)) * outputs_;
    if (rows <= 1 || cycles < cycles_for_a_team) {
      cover(0, rows, 0);
      return;
    }
    const bool long_runs = std::visit([](const auto& v) { return lies_by_columns(v); }, matrix_);
    Team(control).for_ranges(rows, long_runs ? 512 : 24, cycles / rows, cover);
  }

 private:
  /// Puts a column's weights side by side, so that a sparse entry needs few cache lines.
  void turn_weights() {
    turned_.resize(columns_ * outputs_);
    for (Index j = 0; j < columns_; ++j) {
      for (Index k = 0; k < outputs_; ++k) turned_[(j * outputs_) + k] = weights_of(k)[j];
    }
  }

  [[nodiscard]] const double* weights_of(Index output) const {
    return weights_ + (output * columns_);
  }

  void score(Index first, Index count, double* scores) const {
    std::fill_n(scores, count * outputs_, 0.0);
    std::visit([&](const auto& view) { multiply(view, first, count, scores); }, matrix_);
    for (Index i = 0; i < count; ++i) {
      double* row = scores + (i * outputs_);
      // NaN or infinity in a row spoils its product even with a weight of zero.
      if (!std::isfinite(row[0])) require_finite_row(matrix_, first + i);
      for (Index k = 0; k < outputs_; ++k) row[k] += intercepts_[k];
    }
  }

  template <class T>
  void multiply(const DenseView<T>& view, Index first, Index count, double* scores) const {
    const T* start = view.data + (first * view.row_stride);
    if (view.column_stride == 1) {
      by_rows(start, view.row_stride, count, scores);
    } else if (lies_by_columns(view) && count > 1) {
      by_columns(start, view.column_stride, count, scores);
    } else {
      for (Index i = 0; i < count; ++i) strided(view, first + i, scores + (i * outputs_));
    }
  }

  template <class T>
  void by_rows(const T* start, Index stride, Index count, double* scores) const {
    const auto& simd = simd::routines<T>();
    if constexpr (std::is_same_v<T, double>) {
      if (outputs_ == 1) {  // several rows then share each load of the weights
        simd.add_dots(weights_, start, count, stride, columns_, scores);
        return;
      }
    }
    for (Index i = 0; i < count; ++i) {
      const T* row = start + (i * stride);
      if (outputs_ == 1) {
        scores[i] = simd.dot_row(row, nullptr, weights_, columns_);
      } else {
        simd.add_dots(row, weights_, outputs_, columns_, columns_, scores + (i * outputs_));
      }
    }
  }

  template <class T>
  void by_columns(const T* start, Index stride, Index count, double* scores) const {
    const auto& simd = simd::routines<T>();
    std::array<double, block_scores> sums{};
    std::array<const T*, group> columns{};
    for (Index j = 0; j < columns_; j += group) {
      const Index taken = std::min(group, columns_ - j);
      for (Index c = 0; c < taken; ++c) columns[c] = start + ((j + c) * stride);
      for (Index k = 0; k < outputs_; ++k)
        simd.add_rows(columns.data(), weights_of(k) + j, taken, count, &sums[k * count]);
    }
    for (Index k = 0; k < outputs_; ++k) {
      for (Index i = 0; i < count; ++i) scores[(i * outputs_) + k] = sums[(k * count) + i];
    }
  }

  template <class T>
  void strided(const DenseView<T>& view, Index row, double* scores) const {
    const T* values = view.data + (row * view.row_stride);
    for (Index k = 0; k < outputs_; ++k) {
      double sum = 0;
      for (Index j = 0; j < columns_; ++j) sum += values[j * view.column_stride] * weights_of(k)[j];
      scores[k] = sum;
    }
  }

  template <class T, class Column>
  void multiply(const CsrView<T, Column>& view, Index first, Index count, double* scores) const {
    require_well_formed(view, first, first + count);
    for (Index i = first; i < first + count; ++i, scores += outputs_) {
      const T* values = view.values + view.offsets[i];
      const Column* indices = view.indices + view.offsets[i];
      const Index length = view.offsets[i + 1] - view.offsets[i];
      if (turned_.empty()) {
        for (Index k = 0; k < outputs_; ++k)
          scores[k] = sparse_dot(values, indices, length, weights_of(k));
      } else {
        add_turned(values, indices, length, scores);
      }
    }
  }

  template <class T, class Column>
  void add_turned(const T* values, const Column* indices, Index length, double* scores) const {
    std::array<const double*, group> weights{};
    std::array<double, group> amounts{};
    for (Index begin = 0; begin < length; begin += group) {
      const Index taken = std::min(group, length - begin);
      for (Index c = 0; c < taken; ++c) {
        weights[c] = &turned_[indices[begin + c] * outputs_];
        amounts[c] = values[begin + c];
      }
      for_double_->add_rows(weights.data(), amounts.data(), taken, outputs_, scores);
    }
  }

  template <class T, class Column>
  void require_well_formed(const CsrView<T, Column>& view, Index begin, Index end) const {
    const Index* offsets = view.offsets;
    const bool ordered = offsets[begin] >= 0 && offsets[end] <= offsets[view.rows] &&
                         std::is_sorted(offsets + begin, offsets + end + 1);
    // An index outside 0 .. last sets the sign bit here, in a loop that vectorises.
    using Bits = std::make_unsigned_t<Column>;
    const auto last =
        static_cast<Bits>(std::min<Index>(columns_ - 1, std::numeric_limits<Column>::max()));
    Bits signs = 0;
    for (Index k = offsets[begin], stop = ordered ? offsets[end] : k; k < stop; ++k) {
      const auto index = static_cast<Bits>(view.indices[k]);
      signs |= index | (last - index);
    }
    if (ordered && static_cast<Column>(signs) >= 0) return;
    RowReader reader(matrix_);  // it names the fault
    for (Index row = begin; row < end; ++row) reader.nonzeros(row);
  }

  MatrixView matrix_;
  const double* weights_;
  std::span<const double> intercepts_;
  Index outputs_;
  Index columns_;
  std::vector<double> turned_;
  const simd::Routines<double>* for_double_ = &simd::routines<double>();
};

void require_room(Index given, const MatrixView& matrix, Index width) {
  const Index wanted = row_count(matrix) * width;
  require(given == wanted, "The output must hold ", wanted, " values, not ", given, ".");
}

}  // namespace

void linear_scores(const MatrixView& matrix, std::span<const double> weights,
                   std::span<const double> intercepts, std::span<double> out,
                   const Control& control) {
  const Scorer scorer(matrix, weights, intercepts);
  const Index outputs = std::ssize(intercepts);
  require_room(std::ssize(out), matrix, outputs);
  scorer.for_blocks(control, [&](Index first, Index count, const double* scores) {
    std::copy_n(scores, count * outputs, &out[first * outputs]);
  });
}

void linear_probabilities(const MatrixView& matrix, std::span<const double> weights,
                          std::span<const double> intercepts, std::span<double> out,
                          const Control& control) {
  const Scorer scorer(matrix, weights, intercepts);
  const Index outputs = std::ssize(intercepts);
  const Index classes = linear::classes_for(outputs);
  require_room(std::ssize(out), matrix, classes);
  scorer.for_blocks(control, [&](Index first, Index count, const double* scores) {
    for (Index i = first; i < first + count; ++i, scores += outputs)
      linear::to_probabilities({scores, intercepts.size()}, &out[i * classes]);
  });
}

void linear_classes(const MatrixView& matrix, std::span<const double> weights,
                    std::span<const double> intercepts, std::span<Index> out,
                    const Control& control) {
  const Scorer scorer(matrix, weights, intercepts);
  require_room(std::ssize(out), matrix, 1);
  scorer.for_blocks(control, [&](Index first, Index count, const double* scores) {
    for (Index i = first; i < first + count; ++i, scores += intercepts.size())
      out[i] = linear::best_class({scores, intercepts.size()});
  });
}

}  // namespace pyoptim
