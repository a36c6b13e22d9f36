#include "solvers/smo/cluster/cluster_store.hpp"

#include <algorithm>
#include <utility>

#include "kernel/feature_kernel.hpp"
#include "linalg/vectors.hpp"
#include "solvers/smo/cpu_store.hpp"
#include "solvers/smo/outcome.hpp"

namespace pyoptim::smo {
namespace {

void widen(Extremes& all, const Extremes& some) {
  for (int side = 0; side < 2; ++side) {
    all.gain[side] = std::max(all.gain[side], some.gain[side]);
    all.cost[side] = std::min(all.cost[side], some.cost[side]);
  }
}

/// Somewhat more than a shard's share, since the worst violators are seldom spread evenly.
Index quota(Index wanted, Index active, Index all_active) {
  constexpr Index least = 32;
  const Index share = 5 * wanted * active / (4 * std::max<Index>(all_active, 1));
  return std::min(wanted, least + share);
}

}  // namespace

template <class T>
ClusterStore<T>::ClusterStore(const Problem& problem, RemoteRows& rows,
                              const ClusterSettings& settings, const Team& team)
    : problem_(&problem),
      rows_(&rows),
      settings_(settings),
      team_(&team),
      surveyor_(problem.geometry),
      shard_of_(problem.rows.size()),
      offered_(rows.plan().sample.format()),
      offered_at_(problem.rows.size()) {
  for (std::size_t id = 0; id < problem.rows.size(); ++id) {
    variables_.push_back(
        {problem.start[id], problem.low[id], problem.high[id], problem.targets[id]});
  }
  open();
  if (std::ranges::any_of(problem.start, [](double value) { return value != 0; })) restore();
}

template <class T>
void ClusterStore<T>::open() {
  std::vector<Index> support;
  for (Index id = 0; id < std::ssize(variables_); ++id) {
    if (variables_[id].value != 0) support.push_back(id);
  }
  rows_->fetch(gather(problem_->rows, support));

  auto hands = rows_->deal(problem_->rows);
  requests_.assign(hands.size(), {});
  parts_.clear();
  for (Index shard = 0; shard < std::ssize(hands); ++shard) {
    for (const Index id : hands[shard]) shard_of_[id] = shard;
    const Index count = std::ssize(hands[shard]);
    if (count > 0) parts_.push_back({shard, std::move(hands[shard]), count});
  }
  const Opening opening{sizeof(T) < sizeof(double), problem_->geometry, std::ssize(variables_),
                        settings_.cache_bytes};
  tell([&](const Part& part, Message& request) {
    std::vector<Member> members;
    members.reserve(part.ids.size());
    for (const Index id : part.ids) {
      members.push_back({id, rows_->order()[problem_->rows[id]], problem_->targets[id],
                         variables_[id].low, variables_[id].high});
    }
    rows_->plan().write(request.put(Command::open));
    request.put(opening).put(members);
  });
  has_moved_.assign(variables_.size(), false);
  tell_steps(support);
}

template <class T>
void ClusterStore<T>::tell(const Speaker& speak) {
  for (const Part& part : parts_) speak(part, requests_[part.shard]);
}

template <class T>
void ClusterStore<T>::ask(const Speaker& speak, const Listener& listen) {
  for (;;) {
    tell(speak);
    const auto answers = rows_->cluster().exchange(requests_);
    if (!answers) {
      open();
      reopened_ = true;
      continue;
    }
    requests_.assign(requests_.size(), {});
    noise_ = 0;
    for (Part& part : parts_) {
      MessageReader answer((*answers)[part.shard]);
      listen(part, answer);
      noise_ = std::max(noise_, answer.get<double>());
    }
    return;
  }
}

template <class T>
void ClusterStore<T>::tell_steps(Indices ids) {
  std::vector<Step> steps;
  RowPool arrivals(offered_.format());
  for (const Index id : ids) {
    steps.push_back({id, variables_[id].value, !has_moved_[id]});
    if (!has_moved_[id]) arrivals.append(rows_->kept(), rows_->place(problem_->rows[id]));
    has_moved_[id] = true;
  }
  tell([&](const Part&, Message& request) {
    arrivals.write(request.put(Command::move).put(steps));
  });
}

template <class T>
std::vector<Index> ClusterStore<T>::held_by(const Part& part, Indices ids) const {
  std::vector<Index> held;
  std::ranges::copy_if(ids, std::back_inserter(held),
                       [&](Index id) { return shard_of_[id] == part.shard; });
  return held;
}

template <class T>
void ClusterStore<T>::take_residuals(const Part& part, MessageReader& answer) {
  const auto residuals = answer.get_all<double>();
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    variables_[part.ids[i]].residual = residuals[i];
  }
}

template <class T>
void ClusterStore<T>::take_candidates(MessageReader& answer, std::vector<Index>& ids) {
  Index place = offered_.size();
  for (const auto& [id, residual, is_new] : answer.get_all<Candidate>()) {
    ids.push_back(id);
    variables_[id].residual = residual;
    if (is_new) offered_at_[id] = place++;
  }
  offered_.append_all(RowPool(answer).view());
}

template <class T>
Survey ClusterStore<T>::survey(Index wanted, Indices excluded) {
  Extremes extremes;
  Index active = 0;
  std::vector<Index> candidates;
  offered_ = RowPool(offered_.format());
  backlog_ = 0;
  ask(
      [&](const Part& part, Message& request) {
        Index all_active = 0;
        for (const Part& other : parts_) all_active += other.active;
        const SurveyRequest asked{quota(wanted, part.active, all_active), settings_.has_deadline};
        request.put(Command::survey).put(asked).put(held_by(part, excluded));
      },
      [&](Part& part, MessageReader& answer) {
        const auto reply = answer.get<SurveyReply>();
        widen(extremes, reply.extremes);
        part.active = reply.active;
        active += reply.active;
        backlog_ = std::max(backlog_, reply.backlog);
        take_candidates(answer, candidates);
      });
  std::ranges::sort(candidates);
  return {extremes, surveyor_.survey(variables_, candidates, {wanted, excluded}).violators, active};
}

template <class T>
void ClusterStore<T>::load(Block<T>& block) {
  block.variables = gather(variables_, block.ids);
  RowPool pool(offered_.format());
  for (const Index id : block.ids) {
    const Index place = rows_->place(problem_->rows[id]);
    pool.append(place < 0 ? offered_.view() : rows_->kept(), place < 0 ? offered_at_[id] : place);
  }
  const std::vector<Index> all = index_range(0, block.size());
  FeatureKernel<T> matrix(pool.view(), all, rows_->layout());
  matrix.keep_rows(*team_);
  CacheMemory none(0, 1);
  const CachedRegion<T> uncached{{{0, block.size()}},
                                 {std::make_shared<RowCache<T>>(none, block.size(), 1, 0)}};
  CachedKernel<T> kernel(matrix, uncached, *team_);
  fill_kernel(block, kernel, all);
}

template <class T>
void ClusterStore<T>::apply(const Block<T>& block) {
  std::vector<Index> moved;
  for (Index position = 0; position < block.size(); ++position) {
    const Index id = block.ids[position];
    if (block.variables[position].value == variables_[id].value) continue;
    variables_[id].value = block.variables[position].value;
    rows_->keep(problem_->rows[id], offered_.view(), offered_at_[id]);
    moved.push_back(id);
  }
  tell_steps(moved);
}

template <class T>
auto ClusterStore<T>::sparing(Command command, const Extremes& extremes, Indices spared) const
    -> Speaker {
  return [=, this](const Part& part, Message& request) {
    request.put(command).put(extremes).put(held_by(part, spared));
  };
}

template <class T>
void ClusterStore<T>::shrink(const Extremes& extremes, Indices spared) {
  tell(sparing(Command::shrink, extremes, spared));
}

template <class T>
void ClusterStore<T>::hold_back() {
  tell([](const Part&, Message& request) { request.put(Command::hold_back); });
}

template <class T>
bool ClusterStore<T>::admit(const Extremes& extremes, Indices spared) {
  bool any = false;
  ask(sparing(Command::admit, extremes, spared),
      [&](Part&, MessageReader& answer) { any = answer.get<bool>() || any; });
  return any;
}

template <class T>
bool ClusterStore<T>::restore() {
  bool any = false;
  ask([](const Part&, Message& request) { request.put(Command::restore); },
      [&](Part& part, MessageReader& answer) {
        any = answer.get<bool>() || any;
        take_residuals(part, answer);
      });
  // Opening again has thawed whatever was frozen.
  return std::exchange(reopened_, false) || any;
}

template <class T>
Verdict ClusterStore<T>::verify(double tolerance, double objective_error) {
  const double blur = allowed_blur(*problem_, variables_, objective_error);
  Verdict all;
  ask(
      [&](const Part&, Message& request) {
        const double share = blur / std::sqrt(static_cast<double>(parts_.size()));
        request.put(Command::verify).put(Accuracy{tolerance, share});
      },
      [&](Part& part, MessageReader& answer) {
        const auto verdict = answer.get<Verdict>();
        widen(all.extremes, verdict.extremes);
        widen(all.feared, verdict.feared);
        take_residuals(part, answer);
      });
  all.floor = all.feared.violation() - all.extremes.violation();
  return all;
}

template <class T>
State ClusterStore<T>::state() const {
  return state_of(variables_);
}

template class ClusterStore<float>;
template class ClusterStore<double>;

}  // namespace pyoptim::smo
