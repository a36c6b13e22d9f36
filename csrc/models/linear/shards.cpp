#include "models/linear/shards.hpp"

#include "linalg/segment_sum.hpp"
#include "objective/examples.hpp"
#include "objective/row_losses.hpp"

namespace pyoptim::linear {

LocalShard::LocalShard(const Rows& rows, const LinearData& data, const Team& team)
    : rows_(&rows), data_(data), team_(&team) {
  check_examples({&rows, {LossType::squared}, data.targets, data.weights});
  require(data.classes == 0 || data.classes >= 2, "There must be at least two classes.");
  require(data.class_weights.empty() || std::ssize(data.class_weights) == data.classes,
          "There must be a weight for each of the ", data.classes, " classes.");
  for (const double weight : data.class_weights) {
    require(weight >= 0 && std::isfinite(weight), "Class weights must be finite and not negative.");
  }
  for (Index row = 0; data.classes > 0 && row < rows.count(); ++row) {
    const double target = data.targets[row];
    require(target >= 0 && target < data.classes && target == class_of(row), "Row ", row,
            " has class ", target, ", which is not one of 0 to ", data.classes - 1, ".");
  }
}

Census LocalShard::census() {
  Census found{Point(std::max<Index>(data_.classes, 1))};
  for (Index row = 0; row < rows_->count(); ++row) {
    const double own = weight(row);
    found.weights[class_of(row)] += own;
    found.targets += own * data_.targets[row];
    found.rows += static_cast<double>(own > 0);
  }
  return found;
}

Point LocalShard::column_sums() {
  // A rough centre serves dense rows. In sparse ones, a sample would misjudge the rare columns.
  constexpr Index enough = 512;
  double total = 0;
  Index weighted = 0;
  for (Index row = 0; row < rows_->count(); ++row) {
    total += weight(row);
    weighted += weight(row) > 0 ? 1 : 0;
  }
  const Index stride = rows_->sparse() ? 1 : (weighted / enough) | 1;
  std::vector<Index> members;
  for (Index row = 0, skip = 0; row < rows_->count(); ++row) {
    if (weight(row) == 0 || skip-- > 0) continue;
    members.push_back(row);
    skip = stride - 1;
  }
  const Index count = std::ssize(members);
  const Index columns = rows_->columns();
  const auto add = [&](Index begin, Index end, double* sums, const Team& team) {
    for (Index k = begin; k < end; ++k) {
      if (k % 256 == 0) team.poll();
      const Index row = members[k];
      rows_->add(row, weight(row) / total, sums);
      sums[columns] += weight(row) / total;
    }
  };
  Point sums =
      sum_over_segments(count, columns + 1, 2.0 * count * rows_->mean_length(), *team_, add);
  const double sampled = sums.back();
  sums.pop_back();
  for (double& sum : sums) sum *= sampled > 0 ? total / sampled : 0;
  return sums;
}

Point LocalShard::deviations(const Point& centre) {
  const Index columns = rows_->columns();
  // For each column and then for all rows: the weight, the count, and the two sums.
  const auto add = [&](Index begin, Index end, double* sums, const Team& team) {
    for (Index row = begin; row < end; ++row) {
      if (row % 256 == 0) team.poll();
      const double own = weight(row);
      const auto visit = [&](Index j, double offset) {
        sums[4 * j] += own;
        sums[(4 * j) + 1] += 1;
        sums[(4 * j) + 2] += own * offset;
        sums[(4 * j) + 3] += own * offset * offset;
      };
      if (own == 0) continue;
      rows_->for_entries(row, [&](Index j, double value) { visit(j, value - centre[j]); });
      visit(columns, 0);
    }
  };
  const Point stored = sum_over_segments(rows_->count(), 4 * (columns + 1),
                                         3.0 * rows_->count() * rows_->mean_length(), *team_, add);
  const double* all = &stored[4 * columns];
  Point found(2 * columns);
  for (Index j = 0; j < columns; ++j) {
    const double* own = &stored[4 * j];
    const double zeros = own[1] == all[1] ? 0 : all[0] - own[0];
    found[j] = own[2] - (zeros * centre[j]);
    found[columns + j] = own[3] + (zeros * centre[j] * centre[j]);
  }
  return found;
}

double LocalShard::target_deviation(double centre) {
  double sum = 0;
  for (Index row = 0; row < rows_->count(); ++row) {
    sum += weight(row) * std::abs(data_.targets[row] - centre);
  }
  return sum;
}

std::unique_ptr<RowSum> LocalShard::pose(const Posing& posing, const Team& team) {
  const auto weight_of = [&](Index row) {
    return sample_weight(row) * posing.class_factors[class_of(row)];
  };
  std::vector<Index> members = members_of(*rows_, [&](Index row) { return weight_of(row) > 0; });
  RowTerms terms(posing.loss, posing.outputs, std::ssize(members), posing.band);
  const double middle = terms.rounded().lean;
  team.for_ranges(std::ssize(members), 512, 5, [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      const Index row = members[i];
      terms.targets[i] =
          data_.classes > 0 ? posing.class_targets[class_of(row)] : data_.targets[row];
      terms.weights[i] = weight_of(row);
      if (!terms.multipliers.empty())
        terms.expected[i] = terms.multipliers[i] = middle * terms.targets[i];
    }
  });
  return std::make_unique<RowLosses>(*rows_, std::move(members), std::move(terms), posing.intercept,
                                     posing.centre, team);
}

}  // namespace pyoptim::linear
