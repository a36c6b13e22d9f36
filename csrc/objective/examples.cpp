#include "objective/examples.hpp"

#include <array>

#include "linalg/row_outputs.hpp"
#include "objective/loss_batch.hpp"
#include "objective/losses.hpp"

namespace pyoptim {

void Examples::gather(Indices chosen, double* their_targets, double* their_weights) const {
  const Examples own = *this;  // a copy that the stores cannot alias
  for (const Index row : chosen) *their_targets++ = own.target(row);
  for (const Index row : chosen) *their_weights++ = own.weight(row);
}

void check_examples(const Examples& examples) {
  const Index rows = examples.rows->count();
  require(rows > 0 && examples.rows->columns() > 0, "X must have at least one row and one column.");
  require(std::ssize(examples.targets) == rows, "X has ", rows, " rows, but y has ",
          examples.targets.size(), ".");
  require(examples.weights.empty() || std::ssize(examples.weights) == rows, "X has ", rows,
          " rows, but there are ", examples.weights.size(), " weights.");
  require(examples.loss.width >= 0, "The width of the loss must not be negative.");
  const bool classifies = traits_of(examples.loss).classifies;
  for (Index row = 0; row < rows; ++row) {
    const double given = examples.targets[row];
    require_finite_target(given, row);
    require(!classifies || std::abs(examples.target(row)) == 1,
            "This loss needs targets of -1 and +1, but row ", row, " has ", given, ".");
    require(examples.weight(row) >= 0 && std::isfinite(examples.weight(row)),
            "Weights must be finite and not negative, but row ", row, " has ", examples.weight(row),
            ".");
  }
}

std::vector<Index> weighted_rows(const Examples& examples) {
  return members_of(*examples.rows, [&](Index row) { return examples.weight(row) > 0; });
}

double steepest_row(const Examples& examples, const Frame& frame, double intercept_gain,
                    const Team& team) {
  const Point norms = examples.rows->norms(frame, team);
  double steepest = 0;
  for (Index row = 0; row < std::ssize(norms); ++row) {
    steepest = std::max(steepest, examples.weight(row) * (norms[row] + intercept_gain));
  }
  return steepest * traits_of(examples.loss).most_curvature;
}

Evaluation mean_loss(const Examples& examples, Indices members, std::span<const double> x,
                     double count, const Team& team) {
  static_assert(RowOutputs::longest_batch <= LossBatch::longest);
  const Rows& rows = *examples.rows;
  const Index columns = rows.columns();
  const double intercept = std::ssize(x) > columns ? x[columns] : 0;
  const auto add = [&](Index begin, Index end, double* out, const Team& inner) {
    RowOutputs products(rows, 1);
    std::array<std::array<double, LossBatch::longest>, 5> arrays;  // NOLINT(*-init)
    auto& [targets, weights, predictions, slopes, curvatures] = arrays;
    for (Index first = begin, done = 1; first < end; first += products.batch_size(), ++done) {
      if (done % 64 == 0) inner.poll();
      const Index size = std::min(products.batch_size(), end - first);
      products.multiply(members.subspan(first), size, x.data(), predictions.data());
      for (Index k = 0; k < size; ++k) predictions[k] += intercept;
      examples.gather(members.subspan(first, size), targets.data(), weights.data());
      out[columns + 1] += derive_losses(examples.loss,
                                        {size, targets.data(), weights.data(), predictions.data(),
                                         slopes.data(), curvatures.data()},
                                        true, rows.routines(out));
      out[columns] += std::reduce(slopes.begin(), slopes.begin() + size);
      products.add(members.subspan(first, size), slopes.data(), out);
    }
  };
  const double cycles =
      (rows.sparse() ? 3.0 : 0.6) * (rows.mean_length() + 20) * std::ssize(members);
  Point totals = sum_over_segments(std::ssize(members), columns + 2, cycles, team, add);
  for (double& total : totals) total /= count;
  const double value = totals.back();
  totals.resize(x.size());
  return {value, std::move(totals)};
}

}  // namespace pyoptim
