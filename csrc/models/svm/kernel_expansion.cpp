// Decision values from kernel tiles on this process's cores.
#include <mutex>
#include <optional>
#include <utility>

#include "models/svm/judge.hpp"
#include "models/svm/packed_machine.hpp"

namespace pyoptim::svm {
namespace {

// Float64 cycles for one query, below which float32 is not worth a second copy.
constexpr double float32_cycles = 1000;

template <class T>
struct Workspace {
  Workspace(const Layout& layout, const PackedMachine<T>& machine)
      : machine(&machine), queries(layout, machine.routines()) {}

  const PackedMachine<T>* machine;
  PreparedRows<T> queries;
  PreparedRows<T>::Scratch scratch;
  Buffer<T> tile;
  std::vector<Index> ids;
  std::vector<double> sums;
  std::vector<double> values;
};

class KernelExpansion final : public Expansion {
 public:
  KernelExpansion(const Kernel& kernel, const MatrixView& support_vectors,
                  const SvmCoefficients& model, const Team& team)
      : support_vectors_(support_vectors), model_(&model), judge_(kernel, support_vectors, model) {
    const Index count = std::ssize(model.support);
    const double cycles = judge_.layout().cycles_per_value(simd::routines<double>().lanes);
    if (static_cast<double>(count) * cycles > float32_cycles) prepare_float32(team);
  }

  void evaluate(const MatrixView& queries, double accuracy, const Team& team,
                const Sink& sink) const override {
    // A list of all the rows could take longer to make than an interrupt may wait.
    constexpr Index block = Index{1} << 20U;
    const Index count = row_count(queries);
    for (Index first = 0; first < count; first += block) {
      std::vector<Index> rows = index_range(first, std::min(first + block, count));
      if (judge_.tries_float32(accuracy)) {
        rows = pass(single_.value(), queries, rows, accuracy, team, sink);
      }
      if (!rows.empty()) pass(exact(team), queries, rows, accuracy, team, sink);
    }
  }

  [[nodiscard]] std::unique_ptr<RowEvaluator> row_evaluator() const override {
    return std::make_unique<Evaluator>(*this);
  }

 private:
  class Evaluator final : public RowEvaluator {
   public:
    explicit Evaluator(const KernelExpansion& owner)
        : owner_(&owner), double_(owner.judge_.layout(), owner.exact(team_)) {
      if (owner.single_) single_.emplace(owner.judge_.layout(), *owner.single_);
    }

    const double* values(const MatrixView& queries, Index row, double accuracy) override {
      const double* found = nullptr;
      const auto keep = [&](Index, const double* values) { found = values; };
      // The first query goes through both precisions, so that neither allocates later.
      if (!std::exchange(warm_, true)) {
        owner_->settle(double_, queries, {&row, 1}, accuracy, team_, [](Index, const double*) {});
      }
      if (owner_->judge_.tries_float32(accuracy)) {
        owner_->settle(single_.value(), queries, {&row, 1}, accuracy, team_, keep);
      }
      if (found == nullptr) owner_->settle(double_, queries, {&row, 1}, accuracy, team_, keep);
      return found;
    }

   private:
    const KernelExpansion* owner_;
    Team team_{one_thread()};
    std::optional<Workspace<float>> single_;
    Workspace<double> double_;
    bool warm_ = false;
  };

  void prepare_float32(const Team& team) {
    const PreparedRows<float>& rows =
        single_.emplace(support_vectors_, *model_, judge_.readout(), judge_.layout(), team).rows();
    std::vector<RowRounding> rounding;
    const auto too_large =
        measure_rows(rows, std::ssize(model_->support), judge_.layout().function(), rounding);
    if (too_large || !suits_float32(rounding)) {
      single_.reset();
      return;
    }
    judge_.allow_float32(rounding, unit_roundoff<float>);
  }

  const PackedMachine<double>& exact(const Team& team) const {
    const std::scoped_lock lock(mutex_);
    if (!double_)
      double_.emplace(support_vectors_, *model_, judge_.readout(), judge_.layout(), team);
    return *double_;
  }

  /// Calls `done(i, values)` for each `rows[i]` that this precision can settle.
  template <class T, class Done>
  void settle(Workspace<T>& work, const MatrixView& queries, Indices rows, double accuracy,
              const Team& team, const Done& done) const {
    work.queries.assign(queries, rows, work.scratch);
    work.ids.clear();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (judge_.admits<T>(work.queries.size(i), accuracy, queries, rows[i])) work.ids.push_back(i);
    }
    work.sums.assign(work.ids.size() * judge_.readout().sum_count(), 0.0);
    work.values.resize(judge_.pairs());
    work.machine->add_sums(work.queries, work.ids, work.sums.data(), work.tile, team);
    const double* sums = work.sums.data();
    for (const Index i : work.ids) {
      if (judge_.settles<T>(sums, work.queries.size(i), rows[i], work.values))
        done(i, work.values.data());
      sums += judge_.readout().sum_count();
    }
  }

  /// Returns the rows that it could not settle.
  template <class T>
  std::vector<Index> pass(const PackedMachine<T>& machine, const MatrixView& queries, Indices rows,
                          double accuracy, const Team& team, const Sink& sink) const {
    constexpr Index most_sums = Index{1} << 20U;
    const Index count = std::ssize(rows);
    const Index length = std::clamp<Index>(std::min(most_sums / judge_.readout().sum_count(),
                                                    round_up(divide_up(count, team.size()), 4)),
                                           1, tile_rows);
    std::vector<std::optional<Workspace<T>>> workspaces(team.size());
    std::vector<char> settled(count);
    const double cycles = static_cast<double>(count) * machine.cycles_per_query();
    team.for_each(divide_up(count, length), cycles, [&](Index task, int worker) {
      auto& slot = workspaces[worker];
      Workspace<T>& work = slot ? *slot : slot.emplace(judge_.layout(), machine);
      const Indices part = slice(rows, task * length, length);
      settle(work, queries, part, accuracy, team, [&](Index i, const double* values) {
        sink(part[i], values, worker);
        settled[(task * length) + i] = 1;
      });
    });
    std::vector<Index> doubtful;
    for (Index i = 0; i < count; ++i) {
      if (settled[i] == 0) doubtful.push_back(rows[i]);
    }
    return doubtful;
  }

  MatrixView support_vectors_;
  const SvmCoefficients* model_;
  Judge judge_;
  std::optional<PackedMachine<float>> single_;
  mutable std::mutex mutex_;
  mutable std::optional<PackedMachine<double>> double_;  // made when first needed
};

}  // namespace

std::unique_ptr<Expansion> kernel_expansion(const Kernel& kernel, const MatrixView& support_vectors,
                                            const SvmCoefficients& model, const Team& team) {
  return std::make_unique<KernelExpansion>(kernel, support_vectors, model, team);
}

}  // namespace pyoptim::svm
