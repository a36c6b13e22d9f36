// The expansions that compute no kernel values.
#include "base/errors.hpp"
#include "kernel/layout.hpp"
#include "linalg/row_reader.hpp"
#include "models/svm/expansion.hpp"
#include "models/svm/readout.hpp"

namespace pyoptim::svm {
namespace {

/// Works on each query apart, so a batch is just many single rows.
class PlainExpansion : public Expansion {
 public:
  explicit PlainExpansion(const SvmCoefficients& model) : model(&model) {}

  void evaluate(const MatrixView& queries, double accuracy, const Team& team,
                const Sink& sink) const final {
    team.for_ranges(row_count(queries), 4, cycles(queries),
                    [&](Index begin, Index end, int worker) {
                      Evaluator evaluator(*this);
                      for (Index row = begin; row < end; ++row) {
                        sink(row, evaluator.values(queries, row, accuracy), worker);
                      }
                    });
  }

  [[nodiscard]] std::unique_ptr<RowEvaluator> row_evaluator() const final {
    return std::make_unique<Evaluator>(*this);
  }

 protected:
  struct Work {
    RowReader reader{MatrixView{}};
    std::vector<double> values;
    std::vector<double> scratch;
  };

  [[nodiscard]] virtual double cycles(const MatrixView& queries) const = 0;
  virtual void compute(const MatrixView& queries, Index row, Work& work) const = 0;

  const SvmCoefficients* model;
  const simd::Routines<double>* routines = &simd::routines<double>();

 private:
  class Evaluator final : public RowEvaluator {
   public:
    explicit Evaluator(const PlainExpansion& owner) : owner_(&owner) {
      work_.values.resize(owner.model->intercepts.size());
    }

    const double* values(const MatrixView& queries, Index row, double /*accuracy*/) override {
      require_finite_row(queries, row);
      work_.reader.read_from(queries);
      owner_->compute(queries, row, work_);
      require_finite_values(work_.values, row);
      return work_.values.data();
    }

   private:
    const PlainExpansion* owner_;
    Work work_;
  };
};

class PrecomputedExpansion final : public PlainExpansion {
 public:
  explicit PrecomputedExpansion(const SvmCoefficients& model)
      : PlainExpansion(model),
        readout_(model),
        last_row_(model.support.empty() ? -1 : std::ranges::max(model.support)) {}

 protected:
  [[nodiscard]] double cycles(const MatrixView& queries) const override {
    return static_cast<double>(column_count(queries) + std::ssize(model->dual));
  }

  void compute(const MatrixView& queries, Index row, Work& work) const override {
    require(last_row_ < column_count(queries),
            "A precomputed kernel needs a column for each training row; got ",
            column_count(queries), " columns.");
    const Index count = std::ssize(model->support);
    std::vector<double>& scratch = work.scratch;
    scratch.assign(count + readout_.sum_count(), 0.0);
    const double* kernel = work.reader.dense(row);
    for (Index j = 0; j < count; ++j) scratch[j] = kernel[model->support[j]];
    double* sums = &scratch[count];
    for (const Segment& group : readout_.groups) {
      routines->add_dots(&scratch[group.begin], model->dual.data() + group.begin, readout_.lines,
                         count, group.size(), sums);
      sums += readout_.lines;
    }
    readout_.combine(&scratch[count], model->intercepts, work.values.data());
  }

 private:
  Readout readout_;
  Index last_row_;
};

class LinearExpansion final : public PlainExpansion {
 public:
  LinearExpansion(const MatrixView& support_vectors, const SvmCoefficients& model)
      : PlainExpansion(model), weights_(linear_weights(support_vectors, model)) {}

 protected:
  [[nodiscard]] double cycles(const MatrixView& queries) const override {
    const Index per_row = mean_row_length(queries);
    return static_cast<double>(40 + (std::ssize(model->intercepts) * per_row));
  }

  void compute(const MatrixView& queries, Index row, Work& work) const override {
    const Index width = column_count(queries);
    const Index pairs = std::ssize(model->intercepts);
    double* values = work.values.data();
    std::ranges::copy(model->intercepts, values);
    if (!is_sparse(queries)) {
      routines->add_dots(work.reader.dense(row), weights_.data(), pairs, width, width, values);
      return;
    }
    for (const auto& [column, value] : work.reader.nonzeros(row)) {
      for (Index pair = 0; pair < pairs; ++pair) {
        values[pair] += value * weights_[(pair * width) + column];
      }
    }
  }

 private:
  std::vector<double> weights_;
};

}  // namespace

std::vector<double> linear_weights(const MatrixView& support_vectors,
                                   const SvmCoefficients& model) {
  const Index count = std::ssize(model.support);
  const Index width = column_count(support_vectors);
  // Where coefficients sum to zero, centring changes nothing but the rounding.
  const Layout layout(support_vectors, index_range(0, count),
                      KernelFunction({KernelType::linear}, is_balanced(model.type)));
  std::vector<double> weights(model.intercepts.size() * width);
  RowReader reader(support_vectors);
  Readout(model).for_each_expansion(model, [&](Index pair, const auto& terms) {
    for (const auto& term : terms) {
      for_each_centred(reader.nonzeros(term.first), layout.centre(),
                       [&](Index column, double value) {
                         weights[(pair * width) + column] += term.second * value;
                       });
    }
  });
  return weights;
}

std::unique_ptr<Expansion> precomputed_expansion(const SvmCoefficients& model) {
  return std::make_unique<PrecomputedExpansion>(model);
}

std::unique_ptr<Expansion> linear_expansion(const MatrixView& support_vectors,
                                            const SvmCoefficients& model) {
  return std::make_unique<LinearExpansion>(support_vectors, model);
}

}  // namespace pyoptim::svm
