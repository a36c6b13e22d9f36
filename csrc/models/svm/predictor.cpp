#include <algorithm>
#include <mutex>

#include "linalg/row_reader.hpp"
#include "models/svm/assembly.hpp"
#include "models/svm/class_pairs.hpp"
#include "models/svm/coupling.hpp"
#include "models/svm/expansion.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim {

class SvmPredictor::Machine {
 public:
  Machine(const Kernel& kernel, const MatrixView& support_vectors, SvmCoefficients coefficients,
          double accuracy)
      : kernel(kernel),
        support_vectors(support_vectors),
        model(std::move(coefficients)),
        accuracy(accuracy) {
    svm::require_consistent(model);
    require(kernel.type == KernelType::precomputed ||
                row_count(support_vectors) == std::ssize(model.support),
            "The model has been altered: it needs ", model.support.size(), " support vectors.");
  }

  void evaluate(const MatrixView& queries, Index outputs, Index outputs_per_row, double wanted,
                const Team& team, const svm::Sink& sink) {
    require(kernel.type == KernelType::precomputed ||
                column_count(queries) == column_count(support_vectors),
            "X has ", column_count(queries), " features, but the model has ",
            column_count(support_vectors), ".");
    require(outputs == row_count(queries) * outputs_per_row, "The output has room for ", outputs,
            " values, not ", row_count(queries) * outputs_per_row, ".");
    expansion(team).evaluate(queries, wanted, team, sink);
  }

  const Kernel kernel;
  const MatrixView support_vectors;
  const SvmCoefficients model;
  const double accuracy;

 private:
  /// Made at the first query, so that a fit which is never applied does not pay for it.
  const svm::Expansion& expansion(const Team& team) {
    constexpr Index small_matrix = Index{1} << 20U;
    const std::scoped_lock lock(mutex_);
    if (expansion_) return *expansion_;
    const Index weights = std::ssize(model.intercepts) * column_count(support_vectors);
    if (kernel.type == KernelType::precomputed) {
      expansion_ = svm::precomputed_expansion(model);
    } else if (kernel.type == KernelType::linear &&
               weights <= std::max(4 * stored_count(support_vectors), small_matrix)) {
      expansion_ = svm::linear_expansion(support_vectors, model);
    } else {
      expansion_ = svm::kernel_expansion(kernel, support_vectors, model, team);
    }
    return *expansion_;
  }

  std::mutex mutex_;
  std::unique_ptr<svm::Expansion> expansion_;
};

SvmPredictor::SvmPredictor(const Kernel& kernel, const MatrixView& support_vectors,
                           SvmCoefficients coefficients, double accuracy)
    : machine_(
          std::make_unique<Machine>(kernel, support_vectors, std::move(coefficients), accuracy)) {}

SvmPredictor::SvmPredictor(SvmPredictor&&) noexcept = default;
SvmPredictor& SvmPredictor::operator=(SvmPredictor&&) noexcept = default;
SvmPredictor::~SvmPredictor() = default;

Index SvmPredictor::classes() const { return std::ssize(machine_->model.class_sizes); }
Index SvmPredictor::pairs() const { return std::ssize(machine_->model.intercepts); }

void SvmPredictor::decision_values(const MatrixView& queries, std::span<double> out,
                                   const Control& control) const {
  const Index width = pairs();
  machine_->evaluate(
      queries, std::ssize(out), width, machine_->accuracy, Team(control),
      [&](Index row, const double* values, int) { std::copy_n(values, width, &out[row * width]); });
}

void SvmPredictor::class_scores(const MatrixView& queries, std::span<double> out,
                                const Control& control) const {
  const Index width = classes();
  // A score holds a third of the sum of a class's values, whose errors are independent.
  const double accuracy =
      machine_->accuracy * std::min(1.0, 3 / std::sqrt(static_cast<double>(width)));
  machine_->evaluate(queries, std::ssize(out), width, accuracy, Team(control),
                     [&](Index row, const double* values, int) {
                       svm::score_classes(values, out.subspan(row * width, width));
                     });
}

void SvmPredictor::predict(const MatrixView& queries, std::span<Index> out,
                           const Control& control) const {
  const Team team(control);
  const Index width = classes();
  const Index stride = width + 16;  // a cache line of its own for each worker
  const std::vector<Index> order = svm::precedence_of(machine_->model);
  std::vector<double> tallies(team.size() * stride);
  machine_->evaluate(queries, std::ssize(out), 1, infinity, team,
                     [&](Index row, const double* values, int worker) {
                       if (width == 1) {
                         out[row] = values[0] < 0 ? 1 : 0;
                         return;
                       }
                       const auto votes = std::span(tallies).subspan(worker * stride, width);
                       svm::count_votes(values, votes);
                       out[row] =
                           std::ranges::max(order, {}, [&](Index own) { return votes[own]; });
                     });
}

void SvmPredictor::probabilities(const MatrixView& queries, std::span<double> out,
                                 const Control& control) const {
  const SvmCoefficients& model = machine_->model;
  require(!model.sigmoid_slopes.empty(), "The model was fitted without probabilities.");
  const Team team(control);
  const Index width = classes();
  std::vector<svm::Coupling> couplings(team.size(), svm::Coupling(model));
  machine_->evaluate(queries, std::ssize(out), width, machine_->accuracy, team,
                     [&](Index row, const double* values, int worker) {
                       couplings[worker].couple(values, out.subspan(row * width, width));
                     });
}

std::vector<double> SvmPredictor::linear_weights() const {
  require(machine_->kernel.type == KernelType::linear, "Only a linear kernel has weights.");
  return svm::linear_weights(machine_->support_vectors, machine_->model);
}

}  // namespace pyoptim
