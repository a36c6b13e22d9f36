// The shortest solution of a wide problem is A'a, where AA'a = b.
#include <array>

#include "base/buffer.hpp"
#include "linalg/segment_sum.hpp"
#include "models/least_squares/refinement.hpp"
#include "simd/routines.hpp"

namespace pyoptim::least_squares {
namespace {

constexpr Index strip_height = 16;
constexpr Index strip_width = 1024;
constexpr Index most_passes = 10;

/// Calls `body(rows, columns, block)` on blocks that cover these columns.
template <class Body>
void for_blocks(const Design& design, Interval all, const Team& team, const Body& body) {
  const Buffer<double> block(strip_height * strip_width);
  for (Index left = all.begin; left < all.end; left += strip_width) {
    const Interval columns{left, std::min(all.end, left + strip_width)};
    for (Index top = 0; top < design.rows(); top += strip_height) {
      team.poll();
      const Interval rows{top, std::min(design.rows(), top + strip_height)};
      design.read(rows, columns, block.data());
      body(rows, columns, block.data());
    }
  }
}

/// A w
Table multiply(const Design& design, const Table& weights, const Team& team) {
  const auto& simd = simd::routines<double>();
  const Index height = design.rows();
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    for_blocks(design, {begin, end}, inner,
               [&](Interval rows, Interval columns, const double* block) {
                 for (Index t = 0; t < weights.columns; ++t) {
                   simd.add_dots(&weights.column(t)[columns.begin], block, rows.size(),
                                 columns.size(), columns.size(), sums + (t * height) + rows.begin);
                 }
               });
  };
  return {height, weights.columns,
          sum_over_segments(design.columns(), height * weights.columns,
                            design.entries() * weights.columns, team, add)};
}

/// w += A'a
void add_rows(const Design& design, const Table& amounts, Table& weights, const Team& team) {
  const auto& simd = simd::routines<double>();
  const auto add = [&](Interval rows, Interval columns, const double* block) {
    std::array<const double*, strip_height> starts{};
    for (Index i = 0; i < rows.size(); ++i) starts[i] = block + (i * columns.size());
    for (Index t = 0; t < weights.columns; ++t) {
      simd.add_rows(starts.data(), &amounts.column(t)[rows.begin], rows.size(), columns.size(),
                    &weights(columns.begin, t));
    }
  };
  team.for_ranges(design.columns(), 512, 3.0 * design.rows(), [&](Index begin, Index end, int) {
    for_blocks(design, {begin, end}, team, add);
  });
}

Echelon factor_rows(const Problem& even, const Team& team) {
  const Design& design = even.design;
  const Table gram = gram_of_rows(design.rows(), design.columns(), design.source(), team);
  const std::vector<double> noise = even.noise();
  double noise_squares = std::numeric_limits<double>::min();
  for (Index j = 0; j < design.columns(); ++j) {
    if (design.spreads[j] > 0) noise_squares += noise[j] * noise[j];
  }
  std::vector<double> floors(design.rows());
  for (Index i = 0; i < design.rows(); ++i) {
    floors[i] = std::max(least_gram_pivot * gram(i, i), 4 * noise_squares);
  }
  return pivoted_cholesky(gram, floors, team);
}

/// a += sign (AA')^-1 b, on the independent rows.
void add_solution(const Echelon& factor, std::span<const double> b, double sign,
                  std::span<double> a) {
  std::vector<double> step = reduce_descent(factor, b);
  solve_upper(factor.upper, step);
  for (Index k = 0; k < factor.rank(); ++k) a[factor.order[k]] += sign * step[k];
}

Table transposed_product(const Design& design, const Table& amounts, const Team& team) {
  Table product(design.columns(), amounts.columns);
  add_rows(design, amounts, product, team);
  return product;
}

/// Takes from b its part along `unit`, whose length is 1.
void remove_part(std::span<const double> unit, std::span<double> b) {
  const double part = dot(unit, b);
  for (Index i = 0; i < std::ssize(b); ++i) b[i] -= part * unit[i];
}

/// Orthonormal combinations of the rows that leave only noise in every column, one for each
/// dependent row. Nothing if the data do not bear them out.
std::optional<Table> vanishing_combinations(const Problem& even, const Echelon& factor,
                                            const Team& team) {
  const Design& design = even.design;
  const Index rank = factor.rank();
  const Table shares = dependent_shares(factor, team);
  Table nulls(design.rows(), shares.columns);
  for (Index k = 0; k < nulls.columns; ++k) {
    nulls(factor.order[rank + k], k) = -1;
    for (Index i = 0; i < rank; ++i) nulls(factor.order[i], k) = shares(i, k);
  }
  const Table errors = multiply(design, transposed_product(design, nulls, team), team);
  for (Index k = 0; k < nulls.columns; ++k) {
    team.poll();
    const auto null = nulls.column(k);
    add_solution(factor, errors.column(k), -1, null);
    for (Index before = 0; before < k; ++before) remove_part(nulls.column(before), null);
    const double length = std::sqrt(dot(null, null));
    for (double& value : null) value /= length;
  }
  const Table left = transposed_product(design, nulls, team);
  const std::vector<double> noise = even.noise();
  const auto within = [](double value, double limit) { return std::abs(value) <= limit; };
  for (Index k = 0; k < left.columns; ++k) {
    if (!std::ranges::equal(left.column(k), noise, within)) return std::nullopt;
  }
  return nulls;
}

/// Corrects the trials once, and records how far off they were.
void correct(const Problem& even, const Echelon& factor, const Table& nulls, Solution& solution,
             const Team& team) {
  const Design& design = even.design;
  const Index count = even.targets.columns();
  const Table fitted = multiply(design, solution.trials.weights, team);
  Table amounts{design.rows(), count};
  std::vector<double> residuals(design.rows());
  solution.accuracy = {std::vector<double>(count), 0, solution.accuracy.passes + 1};
  for (Index t = 0; t < count; ++t) {
    team.poll();
    even.targets.read({0, design.rows()}, {t, t + 1}, residuals.data());
    for (Index i = 0; i < design.rows(); ++i) residuals[i] -= fitted(i, t);
    solution.accuracy.squares[t] = dot(residuals, residuals);
    // No weights can fit the part along a vanishing combination.
    for (Index k = 0; k < nulls.columns; ++k) remove_part(nulls.column(k), residuals);
    const double error =
        std::sqrt(dot(residuals, residuals)) / term_size(design, solution.trials, t);
    solution.accuracy.optimality = std::max(solution.accuracy.optimality, error);
    add_solution(factor, residuals, 1, amounts.column(t));
  }
  add_rows(design, amounts, solution.trials.weights, team);
}

}  // namespace

std::optional<Solution> solve_by_rows(const Problem& problem, const Team& team) {
  constexpr double negligible = 1e-12;
  const Problem even{problem.design.evenly_scaled(), problem.targets, problem.options};
  Echelon factor = factor_rows(even, team);
  // Centring makes one row dependent, and the targets with it. With more such rows than
  // independent ones, a QR that stops at the rank is quicker.
  const Index dependent = even.design.rows() - factor.rank();
  if (dependent > factor.rank() || !suits_refinement(factor)) return std::nullopt;
  const bool only_centring = dependent == (problem.options.fit_intercept ? 1 : 0);
  const std::optional<Table> nulls =
      only_centring ? Table() : vanishing_combinations(even, factor, team);
  if (!nulls) return std::nullopt;
  Solution solution{problem.zero_trials(), {{}, infinity}};
  while (solution.accuracy.optimality > negligible) {
    if (solution.accuracy.passes == most_passes) return std::nullopt;
    correct(even, factor, *nulls, solution, team);
  }
  const double scale = even.design.scales[0];
  Table& weights = solution.trials.weights;
  for (Index t = 0; t < weights.columns; ++t) {
    for (Index j = 0; j < weights.rows; ++j) weights(j, t) *= scale / problem.design.scales[j];
  }
  set_intercepts(problem.design, solution.trials);
  for (double& value : factor.upper.values) value /= scale;
  solution.factor = std::move(factor.upper);
  solution.message = "Solved by Cholesky on the rows, and refined.";
  return solution;
}

}  // namespace pyoptim::least_squares
