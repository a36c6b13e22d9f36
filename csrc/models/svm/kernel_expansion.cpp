// Queries go through float32 tiles with a bound on their error. Those that the bound leaves in
// doubt, in size or in sign, go through float64 tiles afterwards.
#include <cmath>
#include <mutex>
#include <optional>
#include <utility>

#include "kernel/rounding.hpp"
#include "models/svm/expansion.hpp"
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
      : support_vectors_(support_vectors),
        model_(&model),
        readout_(model),
        layout_(support_vectors, index_range(0, std::ssize(model.support)),
                KernelFunction(kernel, is_balanced(model.type))),
        intercepts_(model.intercepts) {
    const Index count = std::ssize(model.support);
    if (kernel.type == KernelType::linear) {
      const auto shifts = centre_products(support_vectors, index_range(0, count), layout_);
      readout_.for_each_expansion(model, [&](Index pair, const auto& terms) {
        for (const auto& [j, coefficient] : terms) intercepts_[pair] += coefficient * shifts[j];
      });
    }
    const double cycles = layout_.cycles_per_value(simd::routines<double>().lanes);
    if (static_cast<double>(count) * cycles > float32_cycles) prepare_float32(team);
  }

  void evaluate(const MatrixView& queries, double accuracy, const Team& team,
                const Sink& sink) const override {
    // A list of all the rows could take longer to make than an interrupt may wait.
    constexpr Index block = Index{1} << 20U;
    const Index count = row_count(queries);
    for (Index first = 0; first < count; first += block) {
      std::vector<Index> rows = index_range(first, std::min(first + block, count));
      if (tries_float32(accuracy)) {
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
        : owner_(&owner), double_(owner.layout_, owner.exact(team_)) {
      if (owner.single_) single_.emplace(owner.layout_, *owner.single_);
    }

    const double* values(const MatrixView& queries, Index row, double accuracy) override {
      const double* found = nullptr;
      const auto keep = [&](Index, const double* values) { found = values; };
      // The first query goes through both precisions, so that neither allocates later.
      if (!std::exchange(warm_, true)) {
        owner_->settle(double_, queries, {&row, 1}, accuracy, team_, [](Index, const double*) {});
      }
      if (owner_->tries_float32(accuracy)) {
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

  static Control one_thread() {
    Control control;
    control.threads = 1;
    return control;
  }

  void prepare_float32(const Team& team) {
    const PreparedRows<float>& rows =
        single_.emplace(support_vectors_, *model_, readout_, layout_, team).rows();
    std::vector<RowRounding> rounding;
    const auto too_large =
        measure_rows(rows, std::ssize(model_->support), layout_.function(), rounding);
    if (too_large || !suits_float32(rounding)) {
      single_.reset();
      return;
    }
    std::vector<RoundingTerm> weighted;
    readout_.for_each_expansion(*model_, [&](Index /*pair*/, const auto& terms) {
      weighted.clear();
      for (const auto& [j, coefficient] : terms) {
        weighted.push_back({rounding[j].key, coefficient * rounding[j].sensitivity.as_column});
      }
      masses_.push_back(rounding_mass(weighted));
    });
    largest_mass_ = std::ranges::max(masses_);
  }

  const PackedMachine<double>& exact(const Team& team) const {
    const std::scoped_lock lock(mutex_);
    if (!double_) double_.emplace(support_vectors_, *model_, readout_, layout_, team);
    return *double_;
  }

  [[nodiscard]] double error_per_mass(const RowSize& query) const {
    return error_margin * unit_roundoff<float> * layout_.function().sensitivity(query).as_row;
  }

  [[nodiscard]] bool float32_reaches(const RowSize& query, double accuracy) const {
    return error_per_mass(query) * largest_mass_ <= accuracy;
  }

  /// No query has a smaller error than one at the centre.
  [[nodiscard]] bool tries_float32(double accuracy) const {
    return single_ && float32_reaches(RowSize{}, accuracy);
  }

  [[nodiscard]] bool signs_are_certain(const std::vector<double>& values,
                                       const RowSize& query) const {
    const double error = error_per_mass(query);
    bool certain = true;
    for (std::size_t pair = 0; pair < values.size(); ++pair) {
      certain &= std::abs(values[pair]) >= error * masses_[pair];
    }
    return certain;
  }

  /// Calls `done(i, values)` for each `rows[i]` that this precision can settle.
  template <class T, class Done>
  void settle(Workspace<T>& work, const MatrixView& queries, Indices rows, double accuracy,
              const Team& team, const Done& done) const {
    constexpr bool single = sizeof(T) == 4;
    work.queries.assign(queries, rows, work.scratch);
    work.ids.clear();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const RowSize& size = work.queries.size(i);
      if (!layout_.function().template can_hold<T>(size)) {
        require_finite_row(queries, rows[i]);
        require(single, "The kernel overflows on row ", rows[i], " of X. Scale the data.");
      } else if (!single || float32_reaches(size, accuracy)) {
        work.ids.push_back(i);
      }
    }
    work.sums.assign(work.ids.size() * readout_.sum_count(), 0.0);
    work.values.resize(intercepts_.size());
    work.machine->add_sums(work.queries, work.ids, work.sums.data(), work.tile, team);
    const double* sums = work.sums.data();
    for (const Index i : work.ids) {
      readout_.combine(sums, intercepts_, work.values.data());
      sums += readout_.sum_count();
      if (single && !signs_are_certain(work.values, work.queries.size(i))) continue;
      if (!single) require_finite_values(work.values, rows[i]);
      done(i, work.values.data());
    }
  }

  /// Returns the rows that it could not settle.
  template <class T>
  std::vector<Index> pass(const PackedMachine<T>& machine, const MatrixView& queries, Indices rows,
                          double accuracy, const Team& team, const Sink& sink) const {
    constexpr Index most_sums = Index{1} << 20U;
    const Index count = std::ssize(rows);
    const Index length = std::clamp<Index>(
        std::min(most_sums / readout_.sum_count(), round_up(divide_up(count, team.size()), 4)), 1,
        tile_rows);
    std::vector<std::optional<Workspace<T>>> workspaces(team.size());
    std::vector<char> settled(count);
    const double cycles = static_cast<double>(count) * machine.cycles_per_query();
    team.for_each(divide_up(count, length), cycles, [&](Index task, int worker) {
      auto& slot = workspaces[worker];
      Workspace<T>& work = slot ? *slot : slot.emplace(layout_, machine);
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
  Readout readout_;
  Layout layout_;
  std::vector<double> intercepts_;
  std::optional<PackedMachine<float>> single_;
  std::vector<double> masses_;  // of each pair; see rounding_mass()
  double largest_mass_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<PackedMachine<double>> double_;  // made when first needed
};

}  // namespace

std::unique_ptr<Expansion> kernel_expansion(const Kernel& kernel, const MatrixView& support_vectors,
                                            const SvmCoefficients& model, const Team& team) {
  return std::make_unique<KernelExpansion>(kernel, support_vectors, model, team);
}

}  // namespace pyoptim::svm
