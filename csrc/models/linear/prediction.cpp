// The scores of every linear model, read from the caller's matrix as it lies.
#include "models/linear/prediction.hpp"

#include <array>
#include <bitset>

#include "base/errors.hpp"
#include "base/team.hpp"
#include "linalg/row_outputs.hpp"
#include "linalg/row_reader.hpp"
#include "linalg/sparse_products.hpp"
#include "linalg/vectors.hpp"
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
         std::span<const double> intercepts, const Control& control)
      : matrix_(matrix),
        weights_(weights.data()),
        intercepts_(intercepts),
        outputs_(std::ssize(intercepts)),
        columns_(column_count(matrix)) {
    require(outputs_ > 0 && std::ssize(weights) == columns_ * outputs_, "The model has ",
            weights.size(), " coefficients, which does not suit ", columns_, " features and ",
            outputs_, " outputs.");
    const bool repaid = row_count(matrix) > 1 && stored_count(matrix) > 3 * columns_;
    if (is_sparse(matrix) && outputs_ >= 4 && repaid) turn_weights(outputs_, control);
    if (outputs_ >= 4 && row_count(matrix) >= 64 && contiguous_row<double>(matrix, 0) != nullptr) {
      turn_weights(round_up(outputs_, RowOutputs::slack), control);
    }
  }

  /// Calls `use(first row, rows, their scores)` on blocks that cover the matrix. The scores may be
  /// overwritten, and are followed by padding.
  template <class Use>
  void for_blocks(const Control& control, const Use& use) const {
    const auto cover = [&](Index begin, Index end, int) {
      const Index most = std::min(block_rows(), end - begin);
      std::array<double, block_scores + simd::padding> on_stack;  // NOLINT(*-member-init)
      std::vector<double> on_heap(most * outputs_ > block_scores ? (most * outputs_) + simd::padding
                                                                 : 0);
      double* scores = on_heap.empty() ? on_stack.data() : on_heap.data();
      for (Index first = begin; first < end; first += most) {
        const Index count = std::min(most, end - first);
        score(first, count, scores);
        use(first, count, scores);
      }
    };
    const Index rows = row_count(matrix_);
    const double cycles =
        (10.0 * rows * outputs_) +
        ((is_sparse(matrix_) ? 2.5 + outputs_ : 0.5 * outputs_) * stored_count(matrix_));
    if (rows <= 1 || cycles < cycles_for_a_team) {
      cover(0, rows, 0);
      return;
    }
    const bool long_runs = std::visit([](const auto& v) { return lies_by_columns(v); }, matrix_);
    const Team team(control);
    const Index step = long_runs ? 512 : 24;
    const Index share = std::min(block_rows(), divide_up(rows, team.size()));
    team.for_ranges(rows, takes_outputs_in_turn() ? share : step, cycles / rows, cover);
  }

 private:
  /// Whether all the weights are too many for a near cache. One output's then serve many rows
  /// before the next one's are read.
  [[nodiscard]] bool takes_outputs_in_turn() const {
    constexpr Index cached_weights = Index{1} << 17U;
    return is_sparse(matrix_) && turned_.data() == nullptr && outputs_ > 1 &&
           outputs_ * columns_ > cached_weights;
  }

  [[nodiscard]] Index block_rows() const {
    constexpr Index heap_scores = Index{1} << 17U;
    const Index scores = takes_outputs_in_turn() ? heap_scores : block_scores;
    return std::clamp<Index>(scores / outputs_, 1, block_scores);
  }

  /// Puts a column's weights side by side, so that one entry meets them all in a few vectors.
  void turn_weights(Index stride, const Control& control) {
    double* out = turned_.reserve((columns_ * stride) + RowOutputs::slack);
    std::fill_n(out + (columns_ * stride), RowOutputs::slack, 0.0);
    // By strips, since with a power of two of columns all the outputs share one cache set.
    constexpr Index strip = 64;
    const auto turn = [&](Index begin, Index end, int) {
      for (Index first = begin; first < end; first += strip) {
        const Index last = std::min(first + strip, end);
        for (Index k = 0; k < stride; ++k) {
          for (Index j = first; j < last; ++j)
            out[(j * stride) + k] = k < outputs_ ? weights_of(k)[j] : 0;
        }
      }
    };
    if (static_cast<double>(columns_ * stride) < cycles_for_a_team) {
      turn(0, columns_, 0);
      return;
    }
    constexpr Index huge_page_values = Index{1} << 18U;
    Team(control).for_ranges(columns_, divide_up(huge_page_values, stride), 3.0 * stride, turn);
  }

  [[nodiscard]] const double* weights_of(Index output) const {
    return weights_ + (output * columns_);
  }

  void score(Index first, Index count, double* scores) const {
    std::fill_n(scores, count * outputs_, 0.0);
    std::visit([&](const auto& view) { multiply(view, first, count, scores); }, matrix_);
    for (Index k = 0; k < outputs_; ++k) {
      const double intercept = intercepts_[k];
      for (Index at = k; at < count * outputs_; at += outputs_) scores[at] += intercept;
    }
    // NaN or infinity in a row spoils its product even with a weight of zero.
    if (all_finite(scores, count * outputs_)) return;
    for (Index at = 0; at < count * outputs_; ++at) {
      if (std::isfinite(scores[at])) continue;
      const Index row = first + (at / outputs_);
      require_finite_row(matrix_, row);
      require(!std::isnan(scores[at]), "The score of row ", row,
              " is NaN: its terms overflow, or a weight is not finite. Scale X down.");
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
      if (turned_.data() != nullptr) {
        std::array<const double*, block_scores / 4> rows;  // NOLINT(*-init)
        for (Index i = 0; i < count; ++i) rows[i] = start + (i * stride);
        std::fill_n(scores + (count * outputs_), RowOutputs::slack, 0.0);
        simd.dense_outputs(rows.data(), count, columns_,
                           {round_up(outputs_, RowOutputs::slack), outputs_}, turned_.data(),
                           scores);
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
    // Rows are checked a few at a time, so that their columns are then still in the cache.
    const Index run = takes_outputs_in_turn()
                          ? count
                          : std::clamp<Index>(4096 / mean_row_length(matrix_), 1, 256);
    for (Index begin = first; begin < first + count; begin += run, scores += run * outputs_) {
      const Index end = std::min(begin + run, first + count);
      require_well_formed(view, begin, end);
      with_next(view.offsets[view.rows],
                [&]<Next Following>() { by_entries<Following>(view, begin, end, scores); });
    }
  }

  template <class T, class Column>
  void require_well_formed(const CsrView<T, Column>& view, Index begin, Index end) const {
    const auto sound = [&](Index first, Index last) {
      return has_sound_offsets(view, first, last) &&
             simd::routines<T>()
                 .scan_columns(stored_run(view, view.offsets[first], view.offsets[last]), columns_)
                 .within_width;
    };
    if (sound(begin, end)) return;
    while (sound(begin, begin + 1)) ++begin;
    RowReader(matrix_).nonzeros(begin);  // it names the fault
    refuse("The sparse matrix is malformed at row ", begin, ".");
  }

  template <Next Following, class T, class Column>
  void by_entries(const CsrView<T, Column> view, Index first, Index last, double* scores) const {
    if (turned_.data() != nullptr) {
      const auto by_outputs = simd::routines<T>().sparse_outputs;
      for (Index i = first; i < last; ++i, scores += outputs_)
        by_outputs(stored_row(view, i), outputs_, turned_.data(), scores);
      return;
    }
    for (Index k = 0; k < outputs_; ++k) {
      const double* weights = weights_of(k);
      for (Index i = first; i < last; ++i) {
        const Index begin = view.offsets[i];
        scores[((i - first) * outputs_) + k] = sparse_dot<Following>(
            view.values + begin, view.indices + begin, view.offsets[i + 1] - begin, weights);
      }
    }
  }

  MatrixView matrix_;
  const double* weights_;
  std::span<const double> intercepts_;
  Index outputs_;
  Index columns_;
  Buffer<double> turned_;
};

/// As to_probabilities for each of a block's rows, with the exponentials taken all at once.
void write_probabilities(double* scores, Index count, Index outputs, double* out) {
  const Index classes = linear::classes_for(outputs);
  const Index values = count * outputs;
  // The vector routine levels off far down, where a probability should keep its digits.
  constexpr double widest = 150;
  std::bitset<block_scores> done;
  for (Index i = 0; i < count; ++i) {
    const std::span row(scores + (i * outputs), outputs);
    if (largest_magnitude(row) <= widest) continue;
    linear::to_probabilities(row, out + (i * classes));
    done.set(i);
  }
  std::fill(scores + values, scores + round_up(values, simd::padding), 0.0);
  simd::routines<double>().exponentials(scores, values);
  for (Index i = 0; i < count; ++i, scores += outputs, out += classes) {
    if (done[i]) continue;
    const double share = 1 / std::accumulate(scores, scores + outputs, outputs == 1 ? 1.0 : 0.0);
    out[0] = share;
    for (Index k = 0; k < outputs; ++k) out[classes - outputs + k] = share * scores[k];
  }
}

void require_room(Index given, const MatrixView& matrix, Index width) {
  const Index wanted = row_count(matrix) * width;
  require(given == wanted, "The output must hold ", wanted, " values, not ", given, ".");
}

}  // namespace

void linear_scores(const MatrixView& matrix, std::span<const double> weights,
                   std::span<const double> intercepts, std::span<double> out,
                   const Control& control) {
  const Scorer scorer(matrix, weights, intercepts, control);
  const Index outputs = std::ssize(intercepts);
  require_room(std::ssize(out), matrix, outputs);
  scorer.for_blocks(control, [&](Index first, Index count, const double* scores) {
    std::copy_n(scores, count * outputs, &out[first * outputs]);
  });
}

void linear_probabilities(const MatrixView& matrix, std::span<const double> weights,
                          std::span<const double> intercepts, std::span<double> out,
                          const Control& control) {
  const Scorer scorer(matrix, weights, intercepts, control);
  const Index outputs = std::ssize(intercepts);
  const Index classes = linear::classes_for(outputs);
  require_room(std::ssize(out), matrix, classes);
  scorer.for_blocks(control, [&](Index first, Index count, double* scores) {
    write_probabilities(scores, count, outputs, &out[first * classes]);
  });
}

void linear_classes(const MatrixView& matrix, std::span<const double> weights,
                    std::span<const double> intercepts, std::span<Index> out,
                    const Control& control) {
  const Scorer scorer(matrix, weights, intercepts, control);
  require_room(std::ssize(out), matrix, 1);
  scorer.for_blocks(control, [&](Index first, Index count, const double* scores) {
    for (Index i = first; i < first + count; ++i, scores += intercepts.size())
      out[i] = linear::best_class({scores, intercepts.size()});
  });
}

}  // namespace pyoptim
