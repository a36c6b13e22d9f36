#include "models/least_squares/column_factor.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/compression.hpp"
#include "linalg/segment_sum.hpp"
#include "models/least_squares/refinement.hpp"

namespace pyoptim::least_squares {
namespace {

Table sparse_gram(const Design& design, const Team& team) {
  const Index size = design.columns();
  const auto add = [&](Index begin, Index end, double* sums, const Team& inner) {
    Design::SparseReader reader(design);
    for (Index i = begin; i < end; ++i) {
      if (i % 16 == 0) inner.poll();
      for (auto row = reader.row(i); !row.empty(); row = row.subspan(1)) {
        double* own = sums + (row[0].column * size);
        const double first = row[0].value;
        for (const auto& [column, value] : row) own[column] += first * value;
      }
    }
  };
  const double cycles = 2 * design.entries() * design.entries() / design.rows();
  Table gram{size, size, sum_over_segments(design.rows(), size * size, cycles, team, add)};
  for (Index j = 0; j < size; ++j) {
    for (Index i = j; i < size; ++i) gram(i, j) -= design.drifts[i] * design.drifts[j];
  }
  mirror_lower(gram);
  return gram;
}

Table gram_matrix(const Problem& problem, const Team& team) {
  const Design& design = problem.design;
  if (problem.products) return problem.products->gram.block(design.columns(), 0, design.columns());
  const bool mostly_zeros = design.entries() < 0.25 * design.rows() * design.columns();
  return design.sparse() && mostly_zeros
             ? sparse_gram(design, team)
             : gram_of_columns(design.rows(), design.columns(), design.source(), team);
}

/// A Gram matrix cannot tell a dependent column from a nearly dependent one, so this refines each
/// combination on the data and says whether all leave only noise.
bool confirm_dependence(const Problem& problem, std::span<const double> noise, ColumnFactor& factor,
                        const Team& team) {
  const Design& design = problem.design;
  const Index rank = factor.echelon.rank();
  const std::vector<Index>& order = factor.echelon.order;
  std::vector<Index> doubtful;
  for (Index k = 0; k < factor.combinations.columns; ++k) {
    if (design.spreads[order[rank + k]] > noise[order[rank + k]]) doubtful.push_back(k);
  }
  if (doubtful.empty()) return true;
  Trials nulls(Table(design.columns(), std::ssize(doubtful)));
  for (Index t = 0; t < std::ssize(doubtful); ++t) {
    nulls.weights(order[rank + doubtful[t]], t) = -1;
    for (Index i = 0; i < rank; ++i)
      nulls.weights(order[i], t) = factor.combinations(i, doubtful[t]);
  }
  refine(problem, factor.echelon, Arithmetic::plain, nulls, team);
  const std::vector<double> squares = sweep(design, nulls, team).squares;
  for (Index t = 0; t < std::ssize(doubtful); ++t) {
    double allowed = 0;
    for (Index j = 0; j < design.columns(); ++j)
      allowed += std::pow(noise[j] * nulls.weights(j, t), 2);
    if (squares[t] > allowed) return false;
    for (Index i = 0; i < rank; ++i)
      factor.combinations(i, doubtful[t]) = nulls.weights(order[i], t);
  }
  return true;
}

/// Without pivoting, a large factor is made in blocks, several times faster. Nothing if a column
/// may be dependent.
std::optional<Echelon> unpivoted(const Table& gram, std::span<const double> floors,
                                 const Team& team) {
  constexpr Index fewest_columns = 400;
  const Index size = gram.rows;
  Cholesky factor;
  if (size < fewest_columns || !factor.factor(gram.values, size, team)) return std::nullopt;
  Echelon found{factor.lower(), index_range(0, size)};
  mirror_lower(found.upper);
  for (Index j = 0; j < size; ++j) {
    if (!(std::pow(found.upper(j, j), 2) > 1e4 * floors[j])) return std::nullopt;
    std::ranges::fill(found.upper.column(j).subspan(j + 1), 0.0);
  }
  if (least_singular_value(found) < 1e-3) return std::nullopt;
  return found;
}

std::optional<ColumnFactor> factor_gram(const Problem& problem, std::span<const double> noise,
                                        const Team& team) {
  const Design& design = problem.design;
  std::vector<double> floors(design.columns());
  for (Index j = 0; j < design.columns(); ++j) {
    floors[j] = std::max(least_gram_pivot * std::pow(design.spreads[j], 2),
                         4.0 * design.columns() * noise[j] * noise[j]);
  }
  const Table gram = gram_matrix(problem, team);
  auto plain = unpivoted(gram, floors, team);
  ColumnFactor factor{plain ? std::move(*plain) : pivoted_cholesky(gram, floors, team), {}};
  if (!suits_refinement(factor.echelon)) return std::nullopt;
  factor.combinations = dependent_shares(factor.echelon, team);
  // An active set picks other bases, which only a backward stable factor can judge.
  if (problem.options.positive && factor.combinations.columns > 0) return std::nullopt;
  if (!confirm_dependence(problem, noise, factor, team)) return std::nullopt;
  return factor;
}

ColumnFactor factor_data(const Design& design, std::span<const double> noise, const Team& team) {
  ColumnFactor factor{
      pivoted_qr(compress_rows(design.rows(), design.columns(), design.source(), team), noise,
                 team),
      {},
      true};
  factor.combinations = dependent_shares(factor.echelon, team);
  return factor;
}

}  // namespace

ColumnFactor factor_columns(const Problem& problem, const Team& team) {
  const Design& design = problem.design;
  const std::vector<double> noise = problem.noise();
  std::optional<ColumnFactor> quick;
  if (design.rows() > design.columns()) quick = factor_gram(problem, noise, team);
  ColumnFactor factor = quick ? std::move(*quick) : factor_data(design, noise, team);
  // A share that is only noise would tie columns of unrelated scales in the shortest solution.
  const std::vector<Index>& order = factor.echelon.order;
  const Index rank = factor.echelon.rank();
  for (Index k = 0; k < factor.combinations.columns; ++k) {
    for (Index i = 0; i < rank; ++i) {
      double& share = factor.combinations(i, k);
      if (std::abs(share) * design.spreads[order[i]] <= noise[order[rank + k]]) share = 0;
    }
  }
  return factor;
}

}  // namespace pyoptim::least_squares
