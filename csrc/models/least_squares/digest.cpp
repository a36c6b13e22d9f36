#include "models/least_squares/digest.hpp"

#include "linalg/compression.hpp"
#include "linalg/triangular.hpp"

namespace pyoptim::least_squares {
namespace {

/// Columns are scaled on the way, so that their squares stay in range.
Table compressed(Table stack, const Team& team) {
  if (stack.rows <= stack.columns) return stack;
  std::vector<double> scales(stack.columns);
  for (Index j = 0; j < stack.columns; ++j) {
    scales[j] = power_of_two_scale(stack.column(j));
    for (double& value : stack.column(j)) value /= scales[j];
  }
  triangularise(stack, team);
  Table triangle = stack.block(stack.columns, 0, stack.columns);
  for (Index j = 0; j < stack.columns; ++j) {
    for (double& value : triangle.column(j)) value *= scales[j];
  }
  return triangle;
}

BlockSource side_by_side(const Design& left, const Design& right) {
  return [&](Interval rows, Interval, double* out) {
    const Index width = left.columns() + right.columns();
    std::vector<double> block;
    for (const Design* design : {&left, &right}) {
      const Index own = design->columns();
      block.resize(rows.size() * own);
      design->read(rows, {0, own}, block.data());
      for (Index i = 0; i < rows.size(); ++i) std::copy_n(&block[i * own], own, out + (i * width));
      out += own;
    }
  };
}

}  // namespace

Digest digest_of(const MatrixView& matrix, const DenseView<double>& targets,
                 std::span<const double> weights, bool centre, const Team& team) {
  require(targets.rows == row_count(matrix), "There are ", targets.rows, " targets for ",
          row_count(matrix), " rows.");
  require_finite_targets(targets);
  if (!weights.empty() && std::ranges::count(weights, 0.0) == std::ssize(weights)) return {};
  const WeightedRows rows(targets.rows, weights);
  const Design left(matrix, rows, centre, team);
  const Design right(targets, rows, centre, team);
  const Index width = left.columns() + right.columns();
  Digest digest{rows.count(),
                rows.total() * rows.unit(),
                left.precision(),
                {},
                {},
                compress_rows(rows.count(), width, side_by_side(left, right), team)};
  for (const Design* design : {&left, &right}) {
    for (Index j = 0; j < design->columns(); ++j) {
      const double scale = design->scales[j];
      for (double& value : digest.factor.column(std::ssize(digest.shifts))) value /= scale;
      digest.shifts.push_back(design->shifts[j] / scale);
      digest.drifts.push_back(design->drifts[j] / scale);
    }
  }
  return digest;
}

void Digest::absorb(const Digest& other, const Team& team) {
  if (other.rows == 0) return;
  if (rows == 0) {
    *this = other;
    return;
  }
  require(factor.columns == other.factor.columns, "The chunks of X differ in width.");
  const double own_share = weight / (weight + other.weight);
  const double other_share = other.weight / (weight + other.weight);
  const double own_root = std::sqrt(own_share);
  const double other_root = std::sqrt(other_share);
  // The last row carries the spread between the two means.
  Table stack{factor.rows + other.factor.rows + 1, factor.columns};
  for (Index j = 0; j < stack.columns; ++j) {
    const double gap = (other.shifts[j] - shifts[j]) + (other.drifts[j] - drifts[j]);
    double* next = stack.column(j).data();
    for (const double value : factor.column(j)) *next++ = own_root * value;
    for (const double value : other.factor.column(j)) *next++ = other_root * value;
    *next = own_root * other_root * gap;
    // The heavier part keeps its shift, which is the nearer to the joint mean.
    const bool heavier = own_share >= other_share;
    drifts[j] = heavier ? drifts[j] + (other_share * gap) : other.drifts[j] - (own_share * gap);
    shifts[j] = heavier ? shifts[j] : other.shifts[j];
  }
  factor = compressed(std::move(stack), team);
  rows += other.rows;
  weight += other.weight;
  precision = std::max(precision, other.precision);
}

Digest Digest::read(MessageReader reader) {
  return {reader.get<Index>(),
          reader.get<double>(),
          reader.get<double>(),
          reader.get_all<double>(),
          reader.get_all<double>(),
          {reader.get<Index>(), reader.get<Index>(), reader.get_all<double>()}};
}

void Digest::write(Message& message) const {
  message.put(rows).put(weight).put(precision).put(shifts).put(drifts);
  message.put(factor.rows).put(factor.columns).put(factor.values);
}

LeastSquaresFit fit_digest(const Digest& digest, Index columns, const LeastSquaresOptions& options,
                           const Team& team) {
  require(0 < columns && columns < digest.factor.columns, "The digest has no rows or no targets.");
  // These rows have the same mean outer product as the real ones, and the same total weight.
  Table stand_in = digest.factor;
  const Index height = stand_in.rows;
  for (double& value : stand_in.values) value *= std::sqrt(height);
  const std::vector<double> weights(height, digest.weight / static_cast<double>(height));
  const WeightedRows rows(height, weights);
  const DenseView<double> left{stand_in.values.data(), height, columns, 1, height};
  const DenseView<double> right{&stand_in(0, columns), height, stand_in.columns - columns, 1,
                                height};
  Problem problem{{left, rows, false, team}, {right, rows, false, team}, options};
  Origin& origin = problem.origin.emplace(Origin{digest.rows, digest.precision, {}});
  for (Index j = 0; j < columns; ++j) {
    origin.means.push_back((digest.shifts[j] + digest.drifts[j]) * problem.design.scales[j]);
  }

  LeastSquaresFit fit = in_callers_units(problem, solve_by_columns(problem, team));
  for (Index t = 0; t < right.columns; ++t) {
    const auto offset = [&](const std::vector<double>& means) {
      return means[columns + t] - std::inner_product(means.begin(), means.begin() + columns,
                                                     &fit.coefficients[t * columns], 0.0);
    };
    fit.intercepts[t] = offset(digest.shifts) + offset(digest.drifts);
    require(std::isfinite(fit.intercepts[t]),
            "The intercept overflows. Centre X, or scale y down.");
  }
  if (fit.summary.status == Status::converged) {
    fit.summary.message = "Solved from the merged QR factors of the chunks.";
  }
  return fit;
}

}  // namespace pyoptim::least_squares
