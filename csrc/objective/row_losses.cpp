#include "objective/row_losses.hpp"

#include <utility>

#include "linalg/segment_sum.hpp"

namespace pyoptim {
namespace {

Workload workload_of(const Rows& rows, Indices members) {
  const auto count = static_cast<double>(members.size());
  if (!rows.sparse()) return {count, count * rows.columns(), 0};
  Index entries = 0;
  Index squares = 0;
  for (const Index row : members) {
    entries += rows.length(row);
    squares += rows.length(row) * rows.length(row);
  }
  return {count, static_cast<double>(entries), 1 + (static_cast<double>(squares + entries) / 2)};
}

}  // namespace

RowLosses::RowLosses(Rows rows, std::vector<Index> members, RowTerms terms, bool intercept,
                     Point centre, const Team& team)
    : rows_(std::move(rows)),
      members_(std::move(members)),
      terms_(std::move(terms)),
      shape_{rows_.columns(), terms_.outputs, intercept},
      centre_(std::move(centre)),
      team_(&team),
      workload_(workload_of(rows_, members_)),
      storage_(4 * count() * shape_.outputs),
      predictions_(storage_.data()),
      curvatures_(predictions_ + (count() * shape_.outputs)),
      origins_(curvatures_ + (count() * shape_.outputs)),
      changes_(origins_ + (count() * shape_.outputs)),
      offsets_(shape_.outputs) {
  constexpr Index beyond_near_cache = 50'000;
  if (rows_.sparse() && shape_.outputs > 1 && shape_.size() > beyond_near_cache &&
      2 * count() > rows_.count()) {
    by_columns_.emplace(rows_, shape_.outputs, team);
  }
}

template <class Body>
Point RowLosses::sum_batches(Index width, double cycles, const Body& body) {
  constexpr Index batches_between_polls = 64;
  const auto segment = [&](Index begin, Index end, double* totals, const Team& team) {
    RowOutputs products(rows_, shape_.outputs);
    const Index size = products.batch_size();
    const Point room(round_up(size * shape_.outputs, simd::padding));
    Workspace space{std::move(products), room, room, room};
    for (Index first = begin, done = 1; first < end; first += size, ++done) {
      if (done % batches_between_polls == 0) team.poll();
      body(first, std::min(size, end - first), space, totals);
    }
  };
  return sum_over_segments(count(), width, cycles + (8.0 * count() * shape_.outputs), *team_,
                           segment);
}

void RowLosses::load(const Point& x) {
  const auto [columns, outputs, intercept] = shape_;
  loaded_.reserve(x.size() + RowOutputs::slack);
  loaded_.assign(x.begin(), x.end());
  loaded_.resize(x.size() + RowOutputs::slack);
  weightless_ =
      std::all_of(x.begin(), x.begin() + (columns * outputs), [](double w) { return w == 0; });
  if (intercept) std::copy_n(&x[columns * outputs], outputs, offsets_.begin());
  if (centre_.empty() || weightless_) return;
  Point shifts(round_up(outputs, RowOutputs::slack));
  if (outputs == 1) {
    shifts[0] = terms_.simd->dot_row(centre_.data(), nullptr, x.data(), columns);
  } else {
    const double* row = centre_.data();
    terms_.simd->dense_outputs(&row, 1, columns, {outputs, std::ssize(shifts)}, loaded_.data(),
                               shifts.data());
  }
  add_scaled(-1, std::span(shifts).first(outputs), offsets_);
}

void RowLosses::predict(Index first, Index count, Workspace& space, double* out,
                        const double* wanted) const {
  const Index outputs = shape_.outputs;
  if (weightless_) {
    std::fill_n(out, count * outputs, 0.0);
  } else {
    space.products.multiply_where(members().subspan(first), count, wanted, loaded_.data(), out);
  }
  for (Index k = 0; shape_.intercept && k < outputs; ++k) {
    const double offset = offsets_[k];
    for (Index i = 0; i < count; ++i) out[(i * outputs) + k] += offset;
  }
}

void RowLosses::gather_slopes(Index first, Index count, Workspace& space, double* totals) {
  const Index outputs = shape_.outputs;
  if (by_columns_) {
    by_columns_->hold(members().subspan(first, count), space.slopes.data());
  } else {
    space.products.add(members().subspan(first, count), space.slopes.data(), totals);
  }
  for (Index k = 0; shape_.intercept && k < outputs; ++k) {
    double sum = 0;
    for (Index i = 0; i < count; ++i) sum += space.slopes[(i * outputs) + k];
    totals[scattered() + k] += sum;
  }
}

Point RowLosses::gradient_of(Point totals) const {
  const Index outputs = shape_.outputs;
  const Point sums(&totals[scattered()], &totals[scattered()] + outputs);
  totals.resize(shape_.size());
  if (by_columns_) by_columns_->write(totals.data(), *team_);
  if (shape_.intercept) std::ranges::copy(sums, totals.end() - outputs);
  team_->for_ranges(std::ssize(centre_), 8, outputs, [&](Index begin, Index end, int) {
    for (Index j = begin; outputs == 1 && j < end; ++j) totals[j] -= centre_[j] * sums[0];
    for (Index j = begin; outputs > 1 && j < end; ++j) {
      add_scaled(-centre_[j], sums, std::span(totals).subspan(j * outputs, outputs));
    }
  });
  return totals;
}

template <class Prepare>
LossValue RowLosses::evaluate(int reads, const Prepare& prepare) {
  const Index extras = slope_totals();
  const Index outputs = shape_.outputs;
  Point totals =
      sum_batches(extras + 2, reads * pass_cycles(),
                  [&](Index first, Index count, Workspace& space, double* sums) {
                    prepare(first, count, space);
                    double* curvatures = &curvatures_[first * outputs];
                    const TermBatch batch{first, count, &predictions_[first * outputs],
                                          space.slopes.data(), curvatures};
                    sums[extras] += terms_.derive(batch, true);
                    if (!terms_.expected.empty()) terms_.bridge(batch);
                    sums[extras + 1] +=
                        outputs > 1 ? count : count - std::count(curvatures, curvatures + count, 0);
                    gather_slopes(first, count, space, sums);
                  });
  LossValue found{totals[extras] + frozen_.value + (step_ * frozen_.slope), {}, totals[extras + 1]};
  found.gradient = gradient_of(std::move(totals));
  if (!frozen_.gradient.empty()) add_scaled(1, frozen_.gradient, found.gradient);
  return found;
}

LossValue RowLosses::move_to(const Point& x) {
  load(x);
  return evaluate(2, [&](Index first, Index count, Workspace& space) {
    predict(first, count, space, &predictions_[first * shape_.outputs]);
  });
}

void RowLosses::predict_at(const Point& x, std::span<double> out) {
  load(x);
  sum_batches(0, pass_cycles(), [&](Index first, Index count, Workspace& space, double*) {
    predict(first, count, space, &out[first * shape_.outputs]);
  });
}

void RowLosses::start_line(const Point& direction) {
  frozen_.value += step_ * frozen_.slope;
  frozen_.slope = dot(frozen_.gradient, direction);
  step_ = 0;
  std::swap(origins_, predictions_);
  load(direction);
}

void RowLosses::predict_changes(Index first, Index count, Workspace& space) {
  predict(first, count, space, &changes_[first * shape_.outputs]);
  if (terms_.expected.empty()) return;
  terms_.expect({first, count, &origins_[first], nullptr, &curvatures_[first]}, &changes_[first]);
}

void RowLosses::aim(const Point& direction) {
  start_line(direction);
  sum_batches(0, pass_cycles(), [&](Index first, Index count, Workspace& space, double*) {
    predict_changes(first, count, space);
  });
}

LossValue RowLosses::leap(const Point& direction) {
  start_line(direction);
  step_ = 1;
  return evaluate(2, [&](Index first, Index count, Workspace& space) {
    predict_changes(first, count, space);
    along(1, first, count, &predictions_[first * shape_.outputs]);
  });
}

LinePoint RowLosses::look(double step) {
  const Point sums =
      sum_batches(2, 0, [&](Index first, Index count, Workspace& space, double* out) {
        const Index values = count * shape_.outputs;
        const double* changes = &changes_[first * shape_.outputs];
        along(step, first, count, space.values.data());
        std::ignore = terms_.derive(
            {first, count, space.values.data(), space.slopes.data(), space.curvatures.data()},
            false);
        terms_.curve(first, count, space.curvatures.data(), changes, space.values.data());
        out[0] += terms_.simd->dot_row(changes, nullptr, space.slopes.data(), values);
        out[1] += terms_.simd->dot_row(changes, nullptr, space.values.data(), values);
      });
  return {sums[0] + frozen_.slope, sums[1]};
}

void RowLosses::along(double step, Index first, Index count, double* out) const {
  const double* origins = &origins_[first * shape_.outputs];
  const double* changes = &changes_[first * shape_.outputs];
  for (Index k = 0; k < count * shape_.outputs; ++k) out[k] = origins[k] + (step * changes[k]);
}

LossValue RowLosses::settle(double step) {
  step_ = step;
  return evaluate(1, [&](Index first, Index count, Workspace&) {
    along(step, first, count, &predictions_[first * shape_.outputs]);
  });
}

LossValue RowLosses::stay() {
  return evaluate(1, [](Index, Index, Workspace&) {});
}

Point RowLosses::hessian_times(const Point& direction) {
  load(direction);
  const Index outputs = shape_.outputs;
  const auto body = [&](Index first, Index count, Workspace& space, double* sums) {
    const double* curvatures = &curvatures_[first * outputs];
    predict(first, count, space, space.values.data(), outputs == 1 ? curvatures : nullptr);
    terms_.curve(first, count, curvatures, space.values.data(), space.slopes.data());
    gather_slopes(first, count, space, sums);
  };
  return gradient_of(sum_batches(slope_totals(), 2 * pass_cycles(), body));
}

Point RowLosses::gradient_for(const Point& slopes) {
  const auto body = [&](Index first, Index count, Workspace& space, double* sums) {
    std::copy_n(&slopes[first * shape_.outputs], count * shape_.outputs, space.slopes.begin());
    gather_slopes(first, count, space, sums);
  };
  return gradient_of(sum_batches(slope_totals(), pass_cycles(), body));
}

Point RowLosses::dual_for(const Point& multipliers) const {
  Point found(rows_.count());
  for (Index i = 0; i < count(); ++i) found[members_[i]] = terms_.weights[i] * multipliers[i];
  return found;
}

Audit RowLosses::audit(double share) {
  const auto body = [&](Index first, Index count, Workspace& space, double* out) {
    const Audit part = terms_.audit({first, count, &predictions_[first * shape_.outputs],
                                     space.slopes.data(), space.curvatures.data()},
                                    share);
    out[0] += part.loss;
    out[1] += part.slack;
  };
  const Point sums = sum_batches(2, (share < 1 ? 50.0 : 0.0) * count(), body);
  return {sums[0] + frozen_.value + (step_ * frozen_.slope), sums[1]};
}

LossValue RowLosses::round_off(double band) {
  const losses::Rounded old = terms_.rounded();
  terms_.band = band;
  return evaluate(1, [&](Index first, Index count, Workspace&) {
    for (Index i = first; i < first + count; ++i) {
      const double y = terms_.targets[i];
      terms_.expected[i] = terms_.multipliers[i] =
          old.multiplier(old.pull(predictions_[i], y, terms_.multipliers[i]), y);
    }
  });
}

void RowLosses::restart(std::span<const double> multipliers, double band) {
  std::ranges::copy(multipliers, terms_.expected.begin());
  std::ranges::copy(terms_.expected, terms_.multipliers.begin());
  terms_.band = band;
}

Point RowLosses::dual() {
  Point found(rows_.count());
  sum_batches(0, 0, [&](Index first, Index count, Workspace& space, double*) {
    std::ignore = terms_.derive(
        {first, count, &predictions_[first], space.slopes.data(), space.curvatures.data()}, false);
    for (Index i = 0; i < count; ++i) found[members_[first + i]] = -space.slopes[i];
  });
  return found;
}

}  // namespace pyoptim
