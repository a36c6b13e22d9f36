#include <algorithm>
#include <mutex>
#include <utility>

#include "linalg/row_reader.hpp"
#include "models/svm/class_pairs.hpp"
#include "models/svm/coupling.hpp"
#include "models/svm/expansion.hpp"
#include "pyoptim/svm.hpp"

namespace pyoptim {

namespace {

/// What one thread needs to turn decision values into results.
struct Finisher {
  explicit Finisher(const SvmCoefficients& model)
      : memory(model.class_sizes.size() + 16), coupling(model) {}

  std::vector<double> memory;  // for each class, and padded so that threads share no cache line
  svm::Coupling coupling;
};

/// All that a call on one row needs. It is kept for the next such call.
struct Desk {
  std::unique_ptr<svm::RowEvaluator> evaluator;
  Finisher finisher;
  std::unique_ptr<Desk> next;
};

SvmCoefficients checked(SvmCoefficients model) {
  svm::require_consistent(model);
  model.precedence = svm::precedence_of(model);
  return model;
}

}  // namespace

class SvmPredictor::Machine {
 public:
  Machine(const Kernel& kernel, const MatrixView& support_vectors, SvmCoefficients coefficients,
          double accuracy)
      : kernel(kernel),
        support_vectors(support_vectors),
        model(checked(std::move(coefficients))),
        accuracy(accuracy) {
    require(kernel.type == KernelType::precomputed ||
                row_count(support_vectors) == std::ssize(model.support),
            "The model has been altered: it needs ", model.support.size(), " support vectors.");
  }

  /// Calls `finish(row, values, finisher)` for each query.
  template <class Finish>
  void evaluate(const MatrixView& queries, Index outputs, Index outputs_per_row, double wanted,
                const Control& control, const Finish& finish) {
    require(kernel.type == KernelType::precomputed ||
                column_count(queries) == column_count(support_vectors),
            "X has ", column_count(queries), " features, but the model has ",
            column_count(support_vectors), ".");
    require(outputs == row_count(queries) * outputs_per_row, "The output has room for ", outputs,
            " values, not ", row_count(queries) * outputs_per_row, ".");
    if (row_count(queries) == 1) {
      std::unique_ptr<Desk> desk = take_desk(control);
      finish(0, desk->evaluator->values(queries, 0, wanted), desk->finisher);
      const std::scoped_lock lock(mutex_);
      desk->next = std::exchange(idle_desks_, nullptr);
      idle_desks_ = std::move(desk);
      return;
    }
    const Team team(control);
    std::vector<Finisher> finishers(team.size(), Finisher(model));
    expansion(team).evaluate(queries, wanted, team,
                             [&](Index row, const double* values, int worker) {
                               finish(row, values, finishers[worker]);
                             });
  }

  const Kernel kernel;
  const MatrixView support_vectors;
  const SvmCoefficients model;
  const double accuracy;

 private:
  std::unique_ptr<Desk> take_desk(const Control& control) {
    if (const std::scoped_lock lock(mutex_); idle_desks_) {
      return std::exchange(idle_desks_, std::move(idle_desks_->next));
    }
    return std::make_unique<Desk>(
        Desk{expansion(Team(control)).row_evaluator(), Finisher(model), nullptr});
  }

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
  std::unique_ptr<Desk> idle_desks_;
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
  machine_->evaluate(queries, std::ssize(out), width, machine_->accuracy, control,
                     [&](Index row, const double* values, Finisher&) {
                       std::copy_n(values, width, &out[row * width]);
                     });
}

void SvmPredictor::class_scores(const MatrixView& queries, std::span<double> out,
                                const Control& control) const {
  const Index width = classes();
  // A score holds a third of the sum of a class's values, whose errors are independent.
  const double accuracy =
      machine_->accuracy * std::min(1.0, 3 / std::sqrt(static_cast<double>(width)));
  machine_->evaluate(queries, std::ssize(out), width, accuracy, control,
                     [&](Index row, const double* values, Finisher& finisher) {
                       svm::score_classes(values, out.subspan(row * width, width), finisher.memory);
                     });
}

void SvmPredictor::predict(const MatrixView& queries, std::span<Index> out,
                           const Control& control) const {
  const Index width = classes();
  const std::vector<Index>& order = machine_->model.precedence;
  machine_->evaluate(queries, std::ssize(out), 1, infinity, control,
                     [&](Index row, const double* values, Finisher& finisher) {
                       if (width == 1) {
                         out[row] = values[0] < 0 ? 1 : 0;
                         return;
                       }
                       const auto votes = std::span(finisher.memory).first(width);
                       svm::count_votes(values, votes);
                       out[row] =
                           std::ranges::max(order, {}, [&](Index own) { return votes[own]; });
                     });
}

void SvmPredictor::probabilities(const MatrixView& queries, std::span<double> out,
                                 const Control& control) const {
  const SvmCoefficients& model = machine_->model;
  require(!model.sigmoid_slopes.empty(), "The model was fitted without probabilities.");
  const Index width = classes();
  machine_->evaluate(queries, std::ssize(out), width, machine_->accuracy, control,
                     [&](Index row, const double* values, Finisher& finisher) {
                       finisher.coupling.couple(values, out.subspan(row * width, width));
                     });
}

std::vector<double> SvmPredictor::linear_weights() const {
  require(machine_->kernel.type == KernelType::linear, "Only a linear kernel has weights.");
  return svm::linear_weights(machine_->support_vectors, machine_->model);
}

}  // namespace pyoptim
