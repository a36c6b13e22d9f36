// The expansions that compute no kernel values.
#include "base/errors.hpp"
#include "kernel/layout.hpp"
#include "linalg/row_reader.hpp"
#include "models/svm/expansion.hpp"
#include "models/svm/readout.hpp"

namespace pyoptim::svm {
namespace {

/// Runs `compute(reader, row, values, scratch)` on each query.
template <class Compute>
void for_each_query(const MatrixView& queries, Index pairs, double cycles, const Team& team,
                    const Sink& sink, const Compute& compute) {
  team.for_ranges(row_count(queries), 4, cycles, [&](Index begin, Index end, int worker) {
    RowReader reader(queries);
    std::vector<double> values(pairs);
    std::vector<double> scratch;
    for (Index row = begin; row < end; ++row) {
      require_finite_row(queries, row);
      compute(reader, row, values.data(), scratch);
      require_finite_values(values, row);
      sink(row, values.data(), worker);
    }
  });
}

class PrecomputedExpansion final : public Expansion {
 public:
  explicit PrecomputedExpansion(const SvmCoefficients& model) : model_(&model), readout_(model) {}

  void evaluate(const MatrixView& queries, double /*accuracy*/, const Team& team,
                const Sink& sink) const override {
    const std::vector<Index>& support = model_->support;
    const Index count = std::ssize(support);
    require(count == 0 || std::ranges::max(support) < column_count(queries),
            "A precomputed kernel needs a column for each training row; got ",
            column_count(queries), " columns.");
    const auto& routines = simd::routines<double>();
    const auto cycles = static_cast<double>(column_count(queries) + (count * readout_.lines));
    for_each_query(queries, std::ssize(model_->intercepts), cycles, team, sink,
                   [&](RowReader& reader, Index row, double* values, std::vector<double>& scratch) {
                     scratch.assign(count + readout_.sum_count(), 0.0);
                     const double* kernel = reader.dense(row);
                     for (Index j = 0; j < count; ++j) scratch[j] = kernel[support[j]];
                     double* sums = &scratch[count];
                     for (const Segment& group : readout_.groups) {
                       routines.add_dots(&scratch[group.begin], model_->dual.data() + group.begin,
                                         readout_.lines, count, group.size(), sums);
                       sums += readout_.lines;
                     }
                     readout_.combine(&scratch[count], model_->intercepts, values);
                   });
  }

 private:
  const SvmCoefficients* model_;
  Readout readout_;
};

class LinearExpansion final : public Expansion {
 public:
  LinearExpansion(const MatrixView& support_vectors, const SvmCoefficients& model)
      : weights_(linear_weights(support_vectors, model)), intercepts_(model.intercepts) {}

  void evaluate(const MatrixView& queries, double /*accuracy*/, const Team& team,
                const Sink& sink) const override {
    const Index width = column_count(queries);
    const Index pairs = std::ssize(intercepts_);
    const auto& routines = simd::routines<double>();
    const Index per_row = stored_count(queries) / std::max<Index>(row_count(queries), 1);
    for_each_query(queries, pairs, static_cast<double>(40 + (pairs * per_row)), team, sink,
                   [&](RowReader& reader, Index row, double* values, std::vector<double>&) {
                     std::ranges::copy(intercepts_, values);
                     if (!is_sparse(queries)) {
                       routines.add_dots(reader.dense(row), weights_.data(), pairs, width, width,
                                         values);
                       return;
                     }
                     for (const auto& [column, value] : reader.nonzeros(row)) {
                       for (Index pair = 0; pair < pairs; ++pair) {
                         values[pair] += value * weights_[(pair * width) + column];
                       }
                     }
                   });
  }

 private:
  std::vector<double> weights_;
  std::span<const double> intercepts_;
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
