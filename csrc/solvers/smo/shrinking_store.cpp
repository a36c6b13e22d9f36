#include "solvers/smo/shrinking_store.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/random.hpp"
#include "solvers/smo/outcome.hpp"

namespace pyoptim::smo {
namespace {

Index sample_stride(Indices ids) { return 1 + (std::ssize(ids) / 128); }

}  // namespace

template <class T>
ShrinkingStore<T>::ShrinkingStore(const Problem& problem, ErrorLedger ledger)
    : problem_(&problem), ledger_(std::move(ledger)), noted_(problem.rows.size()) {
  const Index count = std::ssize(problem.rows);
  const State* base = problem.base;
  variables_.reserve(count);
  for (Index id = 0; id < count; ++id) {
    const double value = problem.start[id];
    const double before = base != nullptr ? base->values[id] : 0;
    const double residual = base != nullptr ? base->residuals[id] : problem.targets[id];
    variables_.push_back(
        {value, problem.low[id], problem.high[id], residual, problem.geometry.fixed_side(id)});
    ledger_.record_move(id, before, value);
    add_step(steps_, id, value - before);
  }
}

template <class T>
void ShrinkingStore<T>::start() {
  set_active(index_range(0, std::ssize(variables_)));
  if (record_update(active_, steps_)) update_active(steps_);
  fetch_residuals();
}

template <class T>
void ShrinkingStore<T>::welcome_guests() {
  variables_.resize(problem_->rows.size(), guest);
  noted_.resize(variables_.size());
  ledger_.welcome_guests();
}

template <class T>
void ShrinkingStore<T>::set_active(std::vector<Index> ids) {
  active_ = std::move(ids);
  active_changed();
}

template <class T>
void ShrinkingStore<T>::add_step(Steps& steps, Index id, double size) const {
  if (size == 0) return;
  steps.ids.push_back(id);
  steps.rows.push_back(problem_->rows[id]);
  steps.sizes.push_back(size);
}

/// False if there is nothing to update.
template <class T>
bool ShrinkingStore<T>::record_update(Indices ids, const Steps& steps) {
  if (steps.ids.empty()) return false;
  ledger_.record_update();
  values_used_ += static_cast<double>(ids.size() * steps.ids.size());
  return true;
}

template <class T>
void ShrinkingStore<T>::apply(const Block<T>& block) {
  steps_.ids.clear();
  steps_.rows.clear();
  steps_.sizes.clear();
  for (Index position = 0; position < block.size(); ++position) {
    const Index id = block.ids[position];
    const double value = block.variables[position].value;
    const double before = std::exchange(variables_[id].value, value);
    if (value == before) continue;
    ledger_.record_move(id, before, value);
    add_step(steps_, id, value - before);
    if (generations_.empty() || noted_[id]) continue;
    generations_.back().former.emplace_back(id, before);
    noted_[id] = true;
  }
  if (record_update(active_, steps_)) update_active(steps_);
}

template <class T>
bool ShrinkingStore<T>::in_reach(Index id, const Extremes& extremes) const {
  const Geometry& geometry = problem_->geometry;
  const Variable& v = variables_[id];
  return std::max(geometry.gain(v) - extremes.cost[geometry.up_side(v)],
                  extremes.gain[geometry.down_side(v)] - geometry.cost(v)) >= 0;
}

template <class T>
std::vector<Index> ShrinkingStore<T>::sample() const {
  std::vector<Index> ids;
  for (Index i = 0; i < std::ssize(active_); i += sample_stride(active_)) ids.push_back(active_[i]);
  return ids;
}

template <class T>
void ShrinkingStore<T>::shrink(const Extremes& extremes, Indices spared) {
  const Index count = std::ssize(active_);
  Index staying = std::ssize(spared) / 2;
  for (const Index id : sample()) staying += in_reach(id, extremes) ? sample_stride(active_) : 0;
  // Stored rows are read whole, however few are active, and again for each generation.
  const double worthwhile = reads_rows(count) ? 0.3 : 0.65;
  if (static_cast<double>(staying) <= worthwhile * static_cast<double>(count)) {
    freeze(extremes, spared);
  }
}

template <class T>
void ShrinkingStore<T>::freeze(const Extremes& extremes, Indices spared) {
  fetch_residuals();
  Generation generation;
  std::vector<Index> kept;
  kept.reserve(active_.size());
  auto next_spared = spared.begin();
  for (const Index id : active_) {
    const bool is_spared = next_spared != spared.end() && *next_spared == id;
    if (is_spared) ++next_spared;
    (is_spared || in_reach(id, extremes) ? kept : generation.frozen).push_back(id);
  }
  if (generation.frozen.empty()) return;
  noted_.assign(noted_.size(), false);
  generations_.push_back(std::move(generation));
  set_active(std::move(kept));
}

// The worst violators of a poor model are its outliers, and a model of outliers stays poor, so
// nothing can be frozen until most support vectors are in. A model of a random share is good from
// the start, and tells which of the next rows can be frozen at once.
template <class T>
void ShrinkingStore<T>::hold_back_among(Index count) {
  constexpr double growth = 3;
  constexpr double smallest_share = 2000;
  const auto waves =
      static_cast<Index>(std::log(static_cast<double>(count) / smallest_share) / std::log(growth));
  const bool cold = std::ranges::all_of(variables_, [](const Variable& v) { return v.value == 0; });
  if (waves < 1 || !cold || problem_->base != nullptr || reads_rows(std::ssize(active_))) return;
  // The last wave is empty. It catches, early, what was frozen wrongly when the others came in.
  waiting_ = waves + 1;
  generations_.resize(waiting_);
  std::vector<Index> first;
  Random random(0);
  for (const Index id : active_) {
    const double depth = -std::log(1 - random.uniform()) / std::log(growth);
    const auto wave = 1 + static_cast<std::size_t>(depth);
    (wave < waiting_ ? generations_[wave].frozen : first).push_back(id);
  }
  set_active(std::move(first));
}

template <class T>
bool ShrinkingStore<T>::admit(const Extremes& extremes, Indices spared) {
  if (waiting_ == 0) return false;
  thaw(--waiting_);
  if (waiting_ > 0 && extremes.violation() > 0) freeze(extremes, spared);
  return true;
}

/// Calls `visit(frozen, steps)` with what each generation from `first` on has missed. Returns the
/// former values of all that have moved since the first of them froze.
template <class T>
template <class Visit>
auto ShrinkingStore<T>::for_each_debt(std::size_t first, const Visit& visit) const -> Values {
  Values former;
  for (std::size_t number = generations_.size(); number-- > first;) {
    const Generation& generation = generations_[number];
    const auto later =
        former.insert(former.begin(), generation.former.begin(), generation.former.end()) +
        std::ssize(generation.former);
    // Of a variable's entries the earliest stays.
    constexpr auto id_of = &Values::value_type::first;
    std::ranges::stable_sort(former.begin(), later, {}, id_of);
    std::ranges::inplace_merge(former, later, {}, id_of);
    former.erase(std::ranges::unique(former, {}, id_of).begin(), former.end());
    Steps steps;
    for (const auto& [id, value] : former) add_step(steps, id, variables_[id].value - value);
    visit(generation.frozen, steps);
  }
  return former;
}

template <class T>
void ShrinkingStore<T>::thaw(std::size_t first) {
  std::vector<Index> ids = active_;
  const Values former = for_each_debt(first, [&](Indices frozen, const Steps& steps) {
    if (record_update(frozen, steps)) update_frozen(frozen, steps);
    const auto middle = ids.insert(ids.end(), frozen.begin(), frozen.end());
    std::ranges::inplace_merge(ids, middle);
  });
  generations_.resize(first);
  noted_.assign(noted_.size(), false);
  if (first > 0) std::ranges::copy(former, std::back_inserter(generations_.back().former));
  set_active(std::move(ids));
}

template <class T>
bool ShrinkingStore<T>::restore() {
  const bool any = !generations_.empty();
  waiting_ = 0;
  if (any) thaw(0);
  fetch_residuals();
  return any;
}

template <class T>
double ShrinkingStore<T>::backlog() const {
  double values = 0;
  std::ignore = for_each_debt(0, [&](Indices frozen, const Steps& steps) {
    values += static_cast<double>(frozen.size() * steps.ids.size());
  });
  return values / values_used_;
}

template <class T>
Verdict ShrinkingStore<T>::verify(double tolerance, double objective_error) {
  return verify_within({tolerance, allowed_blur(*problem_, variables_, objective_error)});
}

template <class T>
State ShrinkingStore<T>::state() const {
  State state = state_of(variables_);
  state.checked_values = ledger_.checked_values();
  state.errors = ledger_.bounds();
  return state;
}

template class ShrinkingStore<float>;
template class ShrinkingStore<double>;

}  // namespace pyoptim::smo
