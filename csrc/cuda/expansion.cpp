// Decision values from kernel tiles on the card. Queries pass through it a batch at a time.
#include "cuda/kernel/products.hpp"
#include "models/svm/judge.hpp"

namespace pyoptim {
namespace cuda {
namespace {

class Expansion final : public svm::Expansion {
 public:
  Expansion(const Kernel& kernel, const MatrixView& support_vectors, const SvmCoefficients& model,
            const Team& team)
      : judge_(kernel, support_vectors, model),
        all_(index_range(0, std::ssize(model.support))),
        support_(support_vectors, all_, judge_.layout(), team) {
    if (support_.suit_float32()) judge_.allow_float32(support_.rounding(), float32_roundoff);
    Lane lane(team);
    ids_.assign(all_, lane);
    dual_.assign(model.dual, lane);
    lane.wait();
  }

  void evaluate(const MatrixView& queries, double accuracy, const Team& team,
                const svm::Sink& sink) const override {
    constexpr Index most_numbers = Index{1} << 25U;
    constexpr Index most_rows = Index{1} << 18U;
    const Index per_row = judge_.readout().sum_count() +
                          (support_.dense() ? column_count(queries) : mean_row_length(queries));
    const Index length = std::clamp<Index>(most_numbers / per_row, 1, most_rows);
    const Index count = row_count(queries);
    for (Index first = 0; first < count; first += length) {
      evaluate_rows(queries, {first, std::min(first + length, count)}, accuracy, team, sink);
    }
  }

  [[nodiscard]] std::unique_ptr<svm::RowEvaluator> row_evaluator() const override {
    return std::make_unique<Evaluator>(*this);
  }

 private:
  class Evaluator final : public svm::RowEvaluator {
   public:
    explicit Evaluator(const Expansion& owner) : owner_(&owner), values_(owner.judge_.pairs()) {}

    const double* values(const MatrixView& queries, Index row, double accuracy) override {
      owner_->evaluate_rows(queries, {row, row + 1}, accuracy, team_,
                            [&](Index, const double* found, int) {
                              std::copy_n(found, values_.size(), values_.begin());
                            });
      return values_.data();
    }

   private:
    const Expansion* owner_;
    Team team_{svm::one_thread()};
    std::vector<double> values_;
  };

  struct Batch {
    const MatrixView* queries;
    Index first;
    Rows rows;
    double accuracy;
  };

  void evaluate_rows(const MatrixView& queries, Interval rows, double accuracy, const Team& team,
                     const svm::Sink& sink) const {
    const Batch batch{&queries,
                      rows.begin,
                      {queries, index_range(rows.begin, rows.end), judge_.layout(), team},
                      accuracy};
    std::vector<char> settled(rows.size());
    if (judge_.tries_float32(accuracy)) pass<float>(batch, settled, team, sink);
    pass<double>(batch, settled, team, sink);
  }

  /// Readout::sum_count() sums for each of those queries.
  template <class T>
  [[nodiscard]] std::vector<double> sums_of(const Rows& queries, Indices ids,
                                            const Team& team) const {
    const svm::Readout& readout = judge_.readout();
    std::vector<double> sums(ids.size() * readout.sum_count());
    Lane lane(team);
    KernelProducts products(support_, lane);
    Array<Index> listed;
    Array<double> found;
    const Selection rows{queries.view(), listed.assign(ids, lane), std::ssize(ids)};
    double* next = found.reserve(std::ssize(sums), lane);
    lane.zero(next, std::ssize(sums));
    for (const Segment& group : readout.groups) {
      products.add_sums<T>(rows, ColumnIds{all_, ids_.data()}.part(group.begin, group.size()),
                           readout.lines, {dual_.data() + group.begin, std::ssize(all_)},
                           {next, readout.sum_count()});
      next += readout.lines;
    }
    lane.download(sums.data(), found.data(), std::ssize(sums));
    lane.wait();
    return sums;
  }

  /// Settles those of the other queries that this precision can.
  template <class T>
  void pass(const Batch& batch, std::vector<char>& settled, const Team& team,
            const svm::Sink& sink) const {
    std::vector<Index> ids;
    for (Index i = 0; i < std::ssize(settled); ++i) {
      if (settled[i] == 0 &&
          judge_.admits<T>(batch.rows.size(i), batch.accuracy, *batch.queries, batch.first + i)) {
        ids.push_back(i);
      }
    }
    if (ids.empty()) return;
    const std::vector<double> sums = sums_of<T>(batch.rows, ids, team);
    const Index width = judge_.readout().sum_count();
    team.for_ranges(
        std::ssize(ids), 1, static_cast<double>(100 + (20 * width)),
        [&](Index begin, Index end, int worker) {
          std::vector<double> values(judge_.pairs());
          for (Index k = begin; k < end; ++k) {
            const Index row = batch.first + ids[k];
            if (!judge_.settles<T>(&sums[k * width], batch.rows.size(ids[k]), row, values))
              continue;
            sink(row, values.data(), worker);
            settled[ids[k]] = 1;
          }
        });
  }

  svm::Judge judge_;
  std::vector<Index> all_;
  Rows support_;
  Array<Index> ids_;
  Array<double> dual_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<svm::Expansion> svm::cuda_expansion(const Kernel& kernel,
                                                    const MatrixView& support_vectors,
                                                    const SvmCoefficients& model,
                                                    const Team& team) {
  return std::make_unique<cuda::Expansion>(kernel, support_vectors, model, team);
}

}  // namespace pyoptim
