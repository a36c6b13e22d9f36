#include "linalg/echelon.hpp"

#include "base/random.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace {

using Routines = simd::Routines<double>;

double quick_dot(const Routines& simd, const double* first, const double* second, Index length) {
  double sum = 0;
  simd.add_dots(first, second, 1, 0, length, &sum);
  return sum;
}

void reflect(const Routines& simd, const Reflection& reflection, double* values) {
  const double* vector = reflection.vector.data();
  const Index length = std::ssize(reflection.vector);
  const double amount = -reflection.factor * quick_dot(simd, vector, values, length);
  simd.add_rows(&vector, &amount, 1, length, values);
}

/// Brings to place k the column that is longest from row k down.
void pivot_on_longest(Echelon& work, Index k, const Team& team) {
  const Routines& simd = simd::routines<double>();
  const Index height = work.upper.rows - k;
  std::vector<double> squares(work.upper.columns - k);
  team.for_ranges(std::ssize(squares), 1, 10 + (0.5 * height), [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      const double* rest = &work.upper(k, k + j);
      squares[j] = quick_dot(simd, rest, rest, height);
    }
  });
  const auto longest = std::ranges::max_element(squares);
  work.swap_columns(k, k + (longest - squares.begin()));
}

}  // namespace

void Echelon::swap_columns(Index first, Index second) {
  if (first == second) return;
  std::ranges::swap_ranges(upper.column(first), upper.column(second));
  std::swap(order[first], order[second]);
}

Echelon pivoted_cholesky(const Table& gram, std::span<const double> floors, const Team& team) {
  const Routines& simd = simd::routines<double>();
  const Index size = gram.rows;
  Echelon work{{size, size}, index_range(0, size)};
  std::vector<double> left(size);
  std::vector<double> taken(size);
  for (Index j = 0; j < size; ++j) left[j] = gram(j, j);
  const auto clearance = [&](Index column) { return left[column] / floors[column]; };
  for (Index k = 0; k < size; ++k) {
    const auto best =
        std::ranges::max_element(work.order.begin() + k, work.order.end(), {}, clearance);
    if (clearance(*best) <= 1) return {work.upper.block(k, 0, size), work.order};
    work.swap_columns(k, best - work.order.begin());
    const double pivot = work.upper(k, k) = std::sqrt(left[work.order[k]]);
    team.for_ranges(size - k - 1, 12, 10 + (0.5 * k), [&](Index begin, Index end, int) {
      const Index first = k + 1 + begin;
      std::fill_n(&taken[first], end - begin, 0.0);
      simd.add_dots(&work.upper(0, k), &work.upper(0, first), end - begin, size, k, &taken[first]);
      for (Index j = first; j < k + 1 + end; ++j) {
        const double entry = (gram(work.order[j], work.order[k]) - taken[j]) / pivot;
        work.upper(k, j) = entry;
        left[work.order[j]] -= entry * entry;
      }
    });
  }
  return work;
}

bool stands_out(const Echelon& work, Index count, Index place, std::span<const double> noise) {
  std::vector<double> shares = work.upper.block(count, place, 1).values;
  solve_upper(work.upper, shares);
  double explained = std::pow(noise[work.order[place]], 2);
  for (Index k = 0; k < count; ++k) explained += std::pow(noise[work.order[k]] * shares[k], 2);
  const auto rest = work.upper.column(place).subspan(count);
  return dot(rest, rest) > explained;
}

Table dependent_shares(const Echelon& factor, const Team& team) {
  const Index rank = factor.rank();
  Table shares = factor.upper.block(rank, rank, factor.upper.columns - rank);
  team.for_ranges(shares.columns, 1, 0.5 * rank * rank, [&](Index begin, Index end, int) {
    for (Index k = begin; k < end; ++k) solve_upper(factor.upper, shares.column(k));
  });
  return shares;
}

double least_singular_value(const Echelon& factor) {
  const Index rank = factor.rank();
  Random random(0);
  std::vector<double> squares(rank);
  std::vector<double> x(rank);
  for (Index k = 0; k < rank; ++k) {
    squares[k] = dot(factor.upper.column(k), factor.upper.column(k));
    x[k] = random.uniform() - 0.5;
  }
  // Inverse iteration on R R', with the columns of R at unit length.
  double growth = 0;
  for (int round = 0; round < 3 && rank > 0; ++round) {
    const double length = std::sqrt(dot(x, x));
    solve_upper(factor.upper, x);
    for (Index k = 0; k < rank; ++k) x[k] *= squares[k] / length;
    solve_upper_transposed(factor.upper, x);
    growth = std::sqrt(dot(x, x));
  }
  return 1 / std::sqrt(growth);
}

Reflection eliminate_below(Table& matrix, Index k, Index count, const Team& team) {
  const Routines& simd = simd::routines<double>();
  const auto entries = matrix.column(k).subspan(k, count);
  Reflection reflection = reflection_of(entries);
  std::ranges::fill(entries, 0.0);
  entries[0] = reflection.image;
  team.for_ranges(matrix.columns - k - 1, 1, 20.0 + count, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) reflect(simd, reflection, &matrix(k, k + 1 + j));
  });
  return reflection;
}

void move_behind(Echelon& factor, Index place, Index count, const Team& team) {
  for (Index k = place; k + 1 < count; ++k) {
    factor.swap_columns(k, k + 1);
    eliminate_below(factor.upper, k, 2, team);
  }
}

Echelon pivoted_qr(Table matrix, std::span<const double> noise, const Team& team) {
  const Index rows = matrix.rows;
  const Index columns = matrix.columns;
  Echelon work{std::move(matrix), index_range(0, columns)};
  for (Index j = 0; j < columns; ++j) {
    for (double& value : work.upper.column(j)) value /= noise[j];
  }
  const std::vector<double> units(columns, 1.0);
  Index rank = 0;
  for (; rank < std::min(rows, columns); ++rank) {
    pivot_on_longest(work, rank, team);
    if (!stands_out(work, rank, rank, units)) break;
    eliminate_below(work.upper, rank, rows - rank, team);
  }
  work.upper = work.upper.block(rank, 0, columns);
  for (Index j = 0; j < columns; ++j) {
    for (double& value : work.upper.column(j)) value *= noise[work.order[j]];
  }
  return work;
}

ShortestSolver::ShortestSolver(const Table& matrix, const Team& team)
    : rows_(index_range(0, matrix.rows)),
      factor_{{matrix.rows, matrix.columns}, index_range(0, matrix.columns)} {
  // With the largest rows first and pivoted columns, each row's error is relative to its own size.
  std::vector<double> sizes(matrix.rows);
  for (Index k = 0; k < matrix.columns; ++k) {
    for (Index i = 0; i < matrix.rows; ++i) sizes[i] = std::max(sizes[i], std::abs(matrix(i, k)));
  }
  std::ranges::sort(rows_, {}, [&](Index row) { return std::pair(-sizes[row], row); });
  for (Index k = 0; k < matrix.columns; ++k) {
    for (Index i = 0; i < matrix.rows; ++i) factor_.upper(i, k) = matrix(rows_[i], k);
  }
  for (Index k = 0; k < matrix.columns; ++k) {
    pivot_on_longest(factor_, k, team);
    reflections_.push_back(eliminate_below(factor_.upper, k, matrix.rows - k, team));
  }
}

std::vector<double> ShortestSolver::solve(std::span<const double> b) const {
  std::vector<double> found(factor_.upper.columns);
  for (Index k = 0; k < std::ssize(found); ++k) found[k] = b[factor_.order[k]];
  solve_upper_transposed(factor_.upper, found);
  return vector_at(found);
}

Table ShortestSolver::coordinates() const {
  const Index count = factor_.upper.columns;
  Table found{count, count};
  for (Index k = 0; k < count; ++k) {
    for (Index i = 0; i <= k; ++i) found(factor_.order[k], i) = factor_.upper(i, k);
  }
  return found;
}

std::vector<double> ShortestSolver::vector_at(std::span<const double> coordinates) const {
  const Routines& simd = simd::routines<double>();
  std::vector<double> sorted(rows_.size());
  std::ranges::copy(coordinates, sorted.begin());
  for (Index k = std::ssize(coordinates) - 1; k >= 0; --k)
    reflect(simd, reflections_[k], &sorted[k]);
  std::vector<double> x(rows_.size());
  for (Index i = 0; i < std::ssize(rows_); ++i) x[rows_[i]] = sorted[i];
  return x;
}

}  // namespace pyoptim
