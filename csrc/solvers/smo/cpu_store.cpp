#include "solvers/smo/cpu_store.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "linalg/vectors.hpp"
#include "solvers/smo/outcome.hpp"

namespace pyoptim::smo {

template <class T>
CpuStore<T>::CpuStore(const Problem& problem, const StoreKernel<T>& kernel, const Team& team)
    : problem_(&problem),
      kernel_(*kernel.matrix, *kernel.region, team),
      ledger_(problem, *kernel.exact, *kernel.rounding, unit_roundoff<T>, team),
      surveyor_(problem.geometry) {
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
    queue_step(id, value - before);
  }
  set_active(index_range(0, count));
  flush_steps(active_, active_rows_);
}

template <class T>
void CpuStore<T>::welcome_guests() {
  variables_.resize(problem_->rows.size(), guest);
  ledger_.welcome_guests();
}

template <class T>
void CpuStore<T>::set_active(std::vector<Index> ids) {
  active_ = std::move(ids);
  active_rows_ = gather(problem_->rows, active_);
}

template <class T>
void CpuStore<T>::queue_step(Index id, double step) {
  if (step == 0) return;
  step_rows_.push_back(problem_->rows[id]);
  steps_.push_back(step);
}

template <class T>
void CpuStore<T>::flush_steps(Indices ids, Indices rows) {
  if (steps_.empty()) return;
  sums_.resize(ids.size());
  kernel_.multiply(rows, step_rows_, steps_, sums_);
  for (Index i = 0; i < std::ssize(ids); ++i) variables_[ids[i]].residual -= sums_[i];
  ledger_.record_update();
  values_used_ += static_cast<double>(ids.size() * steps_.size());
  step_rows_.clear();
  steps_.clear();
}

template <class T>
Survey CpuStore<T>::survey(Index wanted, Indices excluded) {
  return surveyor_.survey(variables_, active_, {wanted, excluded});
}

template <class T>
void CpuStore<T>::load(Block<T>& block) {
  block.variables = gather(variables_, block.ids);
  fill_kernel(block, kernel_, gather(problem_->rows, block.ids));
}

template <class T>
void CpuStore<T>::apply(const Block<T>& block) {
  for (Index position = 0; position < block.size(); ++position) {
    const Index id = block.ids[position];
    const double value = block.variables[position].value;
    if (value == variables_[id].value) continue;
    ledger_.record_move(id, variables_[id].value, value);
    queue_step(id, value - variables_[id].value);
    variables_[id].value = value;
  }
  flush_steps(active_, active_rows_);
}

template <class T>
bool CpuStore<T>::in_reach(Index id, const Extremes& extremes) const {
  const Geometry& geometry = problem_->geometry;
  const Variable& v = variables_[id];
  return std::max(geometry.gain(v) - extremes.cost[geometry.up_side(v)],
                  extremes.gain[geometry.down_side(v)] - geometry.cost(v)) >= 0;
}

template <class T>
void CpuStore<T>::shrink(const Extremes& extremes, Indices spared) {
  const Index count = std::ssize(active_);
  const Index stride = 1 + (count / 128);
  Index staying = std::ssize(spared) / 2;
  for (Index i = 0; i < count; i += stride) staying += in_reach(active_[i], extremes) ? stride : 0;
  // Stored rows are read whole, however few are active, and again for each generation.
  const double worthwhile = kernel_.reads_rows(count) ? 0.3 : 0.65;
  if (static_cast<double>(staying) <= worthwhile * static_cast<double>(count)) {
    freeze(extremes, spared);
  }
}

template <class T>
void CpuStore<T>::freeze(const Extremes& extremes, Indices spared) {
  Generation generation;
  std::vector<Index> kept;
  auto next_spared = spared.begin();
  for (const Index id : active_) {
    const bool is_spared = next_spared != spared.end() && *next_spared == id;
    if (is_spared) ++next_spared;
    (is_spared || in_reach(id, extremes) ? kept : generation.frozen).push_back(id);
  }
  if (generation.frozen.empty()) return;
  for (Index id = 0; id < std::ssize(variables_); ++id) {
    if (variables_[id].value != 0) generation.snapshot.emplace_back(id, variables_[id].value);
  }
  generations_.push_back(std::move(generation));
  set_active(std::move(kept));
}

// The worst violators of a poor model are its outliers, and a model of outliers stays poor, so
// nothing can be frozen until most support vectors are in. A model of a random share is good from
// the start, and tells which of the next rows can be frozen at once.
template <class T>
void CpuStore<T>::hold_back_among(Index count) {
  constexpr double growth = 3;
  constexpr double smallest_share = 2000;
  const auto waves =
      static_cast<Index>(std::log(static_cast<double>(count) / smallest_share) / std::log(growth));
  const bool cold = std::ranges::all_of(variables_, [](const Variable& v) { return v.value == 0; });
  if (waves < 1 || !cold || problem_->base != nullptr || kernel_.reads_rows(std::ssize(active_)))
    return;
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
bool CpuStore<T>::admit(const Extremes& extremes, Indices spared) {
  if (waiting_ == 0) return false;
  thaw(--waiting_);
  if (waiting_ > 0 && extremes.violation() > 0) freeze(extremes, spared);
  return true;
}

template <class T>
template <class Visit>
void CpuStore<T>::for_each_change(const Generation& generation, const Visit& visit) const {
  auto then = generation.snapshot.begin();
  for (Index id = 0; id < std::ssize(variables_); ++id) {
    const bool listed = then != generation.snapshot.end() && then->first == id;
    const double change = variables_[id].value - (listed ? (then++)->second : 0);
    if (change != 0) visit(id, change);
  }
}

template <class T>
void CpuStore<T>::thaw(std::size_t first) {
  std::vector<Index> ids = active_;
  for (const Generation& generation : std::span(generations_).subspan(first)) {
    for_each_change(generation, [&](Index id, double change) { queue_step(id, change); });
    flush_steps(generation.frozen, gather(problem_->rows, generation.frozen));
    const auto middle = ids.insert(ids.end(), generation.frozen.begin(), generation.frozen.end());
    std::inplace_merge(ids.begin(), middle, ids.end());
  }
  generations_.resize(first);
  set_active(std::move(ids));
}

template <class T>
bool CpuStore<T>::restore() {
  if (generations_.empty()) return false;
  waiting_ = 0;
  thaw(0);
  return true;
}

template <class T>
double CpuStore<T>::backlog() const {
  double values = 0;
  for (const Generation& generation : generations_) {
    for_each_change(generation, [&](Index, double) {
      values += static_cast<double>(generation.frozen.size());
    });
  }
  return values / values_used_;
}

template <class T>
Verdict CpuStore<T>::verify(double tolerance, double objective_error) {
  return verify_within({tolerance, allowed_blur(*problem_, variables_, objective_error)});
}

template <class T>
State CpuStore<T>::state() const {
  State state = state_of(variables_);
  state.checked_values = ledger_.checked_values();
  state.errors = ledger_.bounds();
  return state;
}

template class CpuStore<float>;
template class CpuStore<double>;

}  // namespace pyoptim::smo
