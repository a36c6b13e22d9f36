#include "solvers/smo/cluster/shard_store.hpp"

#include <algorithm>
#include <unordered_map>

#include "kernel/feature_kernel.hpp"
#include "solvers/smo/cpu_store.hpp"

namespace pyoptim::smo {
namespace {

Problem problem_of(const Geometry& geometry, std::span<const Member> members) {
  Problem problem;
  problem.geometry = geometry;
  problem.rows = index_range(0, std::ssize(members));
  problem.start.resize(members.size());
  for (const Member& member : members) {
    problem.targets.push_back(member.target);
    problem.low.push_back(member.low);
    problem.high.push_back(member.high);
  }
  return problem;
}

/// Members have the first places, and guests the next as they come. A place is at once a variable
/// of the store and a row of the kernel.
template <class T>
class TypedStore final : public ShardStore {
 public:
  TypedStore(const KernelPlan& plan, const Opening& opening, std::span<const Member> members,
             RowPool rows, const Team& team)
      : team_(&team),
        all_variables_(opening.variables),
        layout_(plan.layout()),
        rows_(std::move(rows)),
        problem_(problem_of(opening.geometry, members)),
        matrix_(rows_.view(), problem_.rows, layout_),
        exact_(rows_.view(), problem_.rows, layout_),
        memory_(opening.cache_bytes, RowCache<T>::padded_bytes(rows_.size())),
        region_{{{0, rows_.size()}},
                {std::make_shared<RowCache<T>>(memory_, all_variables_, rows_.size(), 1)}},
        rounding_(rounding_of(matrix_.keep_rows(team))),
        store_(problem_, {&matrix_, &region_, &exact_, &rounding_}, team),
        has_moved_(members.size()) {
    for (const Member& member : members) ids_.push_back(member.id);
  }

  void obey(Command command, MessageReader& request, Message& reply) override {
    if (command == Command::move) {
      move(request);
    } else if (command == Command::hold_back) {
      store_.hold_back_among(all_variables_);
    } else if (command == Command::survey) {
      survey(request, reply);
    } else if (command == Command::restore) {
      reply.put(store_.restore()).put(residuals());
    } else if (command == Command::verify) {
      reply.put(store_.verify_within(request.get<Accuracy>())).put(residuals());
    } else {
      const auto extremes = request.get<Extremes>();
      const std::vector<Index> spared = places_of_members(request);
      if (command == Command::shrink) store_.shrink(extremes, spared);
      if (command == Command::admit) reply.put(store_.admit(extremes, spared));
    }
  }

  [[nodiscard]] double noise() const override { return store_.noise(); }

 private:
  [[nodiscard]] std::vector<RowRounding> rounding_of(const PreparedRows<T>& members) const {
    std::vector<RowRounding> rounding;
    measure(members, rows_.size(), rounding);
    return rounding;
  }

  void measure(const PreparedRows<T>& rows, Index count, std::vector<RowRounding>& rounding) const {
    require(!measure_rows(rows, count, layout_.function(), rounding),
            "The rows of X have changed during the fit.");
  }

  [[nodiscard]] std::optional<Index> place_of_member(Index id) const {
    const auto found = std::ranges::lower_bound(ids_, id);
    if (found == ids_.end() || *found != id) return std::nullopt;
    return found - ids_.begin();
  }

  std::vector<Index> places_of_members(MessageReader& request) const {
    std::vector<Index> places = request.get_all<Index>();
    for (Index& place : places) place = place_of_member(place).value();
    return places;
  }

  [[nodiscard]] std::vector<double> residuals() const {
    std::vector<double> all(ids_.size());
    std::ranges::transform(store_.variables().first(ids_.size()), all.begin(), &Variable::residual);
    return all;
  }

  /// Lets the kernel and the store follow the rows that have been appended.
  void welcome_guests() {
    const std::vector<Index> places = index_range(std::ssize(problem_.rows), rows_.size());
    if (places.empty()) return;
    problem_.rows.insert(problem_.rows.end(), places.begin(), places.end());
    problem_.targets.resize(rows_.size());
    matrix_.extend(rows_.view(), problem_.rows);
    exact_.extend(rows_.view(), problem_.rows);
    PreparedRows<T> prepared(layout_, simd::routines<T>());
    prepared.assign(rows_.view(), places, *team_);
    measure(prepared, std::ssize(places), rounding_);
    store_.welcome_guests();
  }

  void move(MessageReader& request) {
    std::vector<Step> steps = request.get_all<Step>();
    const RowPool arrivals(request);
    Index arrived = 0;
    for (Step& step : steps) {
      if (const auto place = place_of_member(step.id)) {
        has_moved_[*place] = true;
        step.id = *place;
      } else if (step.is_new) {
        guests_[step.id] = rows_.size();
        step.id = rows_.size();
        rows_.append(arrivals.view(), arrived);
      } else {
        step.id = guests_.at(step.id);
      }
      arrived += step.is_new ? 1 : 0;
    }
    welcome_guests();
    std::ranges::sort(steps, {}, &Step::id);
    Block<T> block;
    for (const Step& step : steps) {
      block.ids.push_back(step.id);
      block.variables.push_back({step.value, 0, 0, 0});
    }
    store_.apply(block);
  }

  void survey(MessageReader& request, Message& reply) {
    const auto [wanted, wants_backlog] = request.get<SurveyRequest>();
    const std::vector<Index> excluded = places_of_members(request);
    const Survey found = store_.survey(wanted, excluded);
    std::vector<Index> places;
    std::ranges::set_union(found.violators, excluded, std::back_inserter(places));
    std::vector<Candidate> candidates;
    RowPool rows(rows_.format());
    for (const Index place : places) {
      candidates.push_back({ids_[place], store_.variables()[place].residual, !has_moved_[place]});
      if (!has_moved_[place]) rows.append(rows_.view(), place);
    }
    reply.put(SurveyReply{found.extremes, found.active, wants_backlog ? store_.backlog() : 0});
    rows.write(reply.put(candidates));
  }

  const Team* team_;
  Index all_variables_;
  Layout layout_;
  RowPool rows_;
  Problem problem_;
  FeatureKernel<T> matrix_;
  FeatureKernel<double> exact_;
  CacheMemory memory_;
  CachedRegion<T> region_;
  std::vector<RowRounding> rounding_;
  CpuStore<T> store_;
  std::vector<Index> ids_;                   // of the members
  std::vector<bool> has_moved_;              // the coordinator keeps the rows of those that have
  std::unordered_map<Index, Index> guests_;  // from id to place
};

}  // namespace

std::unique_ptr<ShardStore> open_store(const KernelPlan& plan, const Opening& opening,
                                       std::span<const Member> members, RowPool rows,
                                       const Team& team) {
  if (opening.float32) {
    return std::make_unique<TypedStore<float>>(plan, opening, members, std::move(rows), team);
  }
  return std::make_unique<TypedStore<double>>(plan, opening, members, std::move(rows), team);
}

}  // namespace pyoptim::smo
