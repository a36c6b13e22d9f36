#include "linalg/gram_matrix.hpp"
#include "linalg/segment_sum.hpp"
#include "linalg/sparse_products.hpp"
#include "objective/hessian/parts.hpp"

namespace pyoptim::hessian {
namespace {

/// Sums over the pairs of stored entries in each row, with no centre.
class PairSums {
 public:
  PairSums(const RowLosses& losses, const Variables& variables)
      : losses_(&losses),
        variables_(&variables),
        output_(variables.only_output()),
        amounts_(output_ < 0 ? std::span<const double>(losses.terms().weights)
                             : curvatures_in(losses, output_, room_)),
        starts_(losses.shape().columns + 2) {
    for (const Index slot : variables.slots) ++starts_[slot + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  void add(const Picks& picks, Interval range, double* sums, const Team& team) const {
    const Index size = variables_->size();
    std::vector<std::int32_t> places(size + 1);
    Point values(size + 1);
    for (Index k = range.begin; k < range.end; ++k) {
      if (k % 64 == 0) team.poll();
      const Index i = picks.positions[k];
      const Index count = collect(losses_->members()[i], places.data(), values.data());
      const double amount = amounts_[i] * picks.factors[k];
      if (output_ < 0) {
        add_coupled(i, amount, std::span(places).first(count), values.data(), sums);
        continue;
      }
      for (Index b = 0; b < count; ++b) {
        sparse_add(
            &values[b], &places[b], count - b, amount * values[b], [](Index) { return 1.0; },
            sums + (places[b] * size));
      }
    }
  }

 private:
  Index collect(Index row, std::int32_t* places, double* values) const {
    Index count = 0;
    const auto visit = [&](Index slot, double value) {
      if (output_ >= 0) {
        places[count] = starts_[slot];
        values[count] = value;
        count += starts_[slot + 1] - starts_[slot];
        return;
      }
      for (std::int32_t a = starts_[slot]; a < starts_[slot + 1]; ++a) {
        places[count] = a;
        values[count++] = value;
      }
    };
    losses_->rows().for_entries(row, visit);
    visit(losses_->shape().columns, 1);
    return count;
  }

  void add_coupled(Index i, double amount, std::span<const std::int32_t> places,
                   const double* values, double* sums) const {
    const double* q = losses_->curvatures() + (i * losses_->shape().outputs);
    const Index* outputs = variables_->outputs.data();
    for (Index b = 0; b < std::ssize(places); ++b) {
      const Index own = outputs[places[b]];
      const double scale = amount * values[b] * q[own];
      double* column = sums + (places[b] * variables_->size());
      for (Index a = b; a < std::ssize(places); ++a) {
        const Index other = outputs[places[a]];
        column[places[a]] += scale * values[a] * (static_cast<double>(other == own) - q[other]);
      }
    }
  }

  const RowLosses* losses_;
  const Variables* variables_;
  Index output_;
  Point room_;
  std::span<const double> amounts_;
  /// Where each slot's variables begin.
  std::vector<std::int32_t> starts_;
};

/// Turns the Hessian of raw columns into that of centred ones. The last variables are the
/// intercepts. False if a column's centre is so large that too few digits are left.
bool move_to_centre(Table& hessian, const Variables& variables) {
  const Index size = variables.size();
  std::vector<Index> intercepts(size);
  for (Index a = 0; a < size; ++a) {
    intercepts[a] = size - 1;
    while (variables.outputs[intercepts[a]] != variables.outputs[a]) --intercepts[a];
  }
  Point before(size);
  for (Index b = 0; b < size; ++b) before[b] = hessian(b, b);
  for (Index b = 0; b < size; ++b) {
    if (b == intercepts[b]) continue;
    add_scaled(-variables.centre[b], hessian.column(intercepts[b]), hessian.column(b));
  }
  for (Index b = 0; b < size; ++b) {
    for (Index a = 0; a < size; ++a)
      hessian(a, b) -= variables.centre[a] * hessian(intercepts[a], b);
    if (std::abs(variables.centre[b]) > 100 && hessian(b, b) < 1e-8 * before[b]) return false;
    hessian(b, b) = std::max(hessian(b, b), 0.0);
  }
  return true;
}

/// The variables, with the intercept of each output that they belong to.
std::vector<Index> with_intercepts(Indices indices, const ModelShape& shape) {
  const Index first = shape.columns * shape.outputs;
  std::vector<bool> present(shape.outputs);
  std::vector<Index> all;
  for (const Index index : indices) {
    present[index % shape.outputs] = true;
    if (index < first) all.push_back(index);
  }
  for (Index k = 0; k < shape.outputs; ++k) {
    if (present[k]) all.push_back(first + k);
  }
  return all;
}

}  // namespace

std::optional<Table> by_pairs(const RowLosses& losses, Indices indices, const Picks& picks,
                              double cycles) {
  const bool centred = !losses.centre().empty();
  const auto all = centred ? with_intercepts(indices, losses.shape())
                           : std::vector<Index>(indices.begin(), indices.end());
  const Variables variables(losses, all);
  const PairSums pairs(losses, variables);
  const Index size = variables.size();
  const auto add = [&](Index begin, Index end, double* sums, const Team& team) {
    pairs.add(picks, {begin, end}, sums, team);
  };
  Table hessian{
      size, size,
      sum_over_segments(std::ssize(picks.positions), size * size, cycles, losses.team(), add)};
  mirror_lower(hessian);
  if (centred && !move_to_centre(hessian, variables)) return std::nullopt;
  if (all.size() == indices.size()) return hessian;
  std::vector<Index> places;
  for (const Index index : indices)
    places.push_back(std::ranges::lower_bound(all, index) - all.begin());
  Table asked{std::ssize(places), std::ssize(places)};
  for (Index b = 0; b < asked.columns; ++b) {
    for (Index a = 0; a < asked.rows; ++a) asked(a, b) = hessian(places[a], places[b]);
  }
  return asked;
}

}  // namespace pyoptim::hessian
