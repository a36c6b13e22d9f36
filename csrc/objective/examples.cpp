#include "objective/examples.hpp"

#include <array>

#include "objective/losses.hpp"

namespace pyoptim {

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
    require(std::isfinite(given), "Input y contains ", std::isnan(given) ? "NaN" : "infinity",
            " at row ", row, ".");
    require(!classifies || std::abs(examples.target(row)) == 1,
            "This loss needs targets of -1 and +1, but row ", row, " has ", given, ".");
    require(examples.weight(row) >= 0 && std::isfinite(examples.weight(row)),
            "Weights must be finite and not negative, but row ", row, " has ", examples.weight(row),
            ".");
  }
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

Evaluation mean_loss(const Examples& examples, std::span<const double> x, double count,
                     const Team& team) {
  const Rows& rows = *examples.rows;
  const Index columns = rows.columns();
  const double intercept = std::ssize(x) > columns ? x[columns] : 0;
  Point totals = with_loss(examples.loss, [&](const auto& loss) {
    return rows.sum_over(columns + 2, team, [&](Index begin, Index end, double* out) {
      std::array<double, Rows::block> slopes{};
      for (Index first = begin; first < end; first += Rows::block) {
        const Index size = std::min(Rows::block, end - first);
        for (Index k = 0; k < size; ++k) slopes[k] = rows.dot(first + k, x.data()) + intercept;
        for (Index k = 0; k < size; ++k) {
          const double prediction = slopes[k];
          const double target = examples.target(first + k);
          const double weight = examples.weight(first + k);
          slopes[k] = weight > 0 ? weight * loss.slope(prediction, target) : 0;
          out[columns] += slopes[k];
          out[columns + 1] += weight > 0 ? weight * loss.value(prediction, target) : 0;
        }
        rows.add_block(first, std::span(slopes).first(size), out);
      }
    });
  });
  for (double& total : totals) total /= count;
  const double value = totals.back();
  totals.resize(x.size());
  return {value, std::move(totals)};
}

}  // namespace pyoptim
