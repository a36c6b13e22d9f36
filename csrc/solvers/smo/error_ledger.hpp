// Keeps account of the rounding error in each residual, and clears it where it matters.
#pragma once

#include <span>
#include <vector>

#include "kernel/kernel_matrix.hpp"
#include "kernel/rounding.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

/// A variable of another shard, of which a store follows only the value. Its box is empty, so it
/// never violates.
inline constexpr Variable guest{0, infinity, -infinity, 0};

struct Accuracy {
  double violation;
  /// The most that the residuals' errors may add to the objective, once the violation is met.
  double blur;
};

/// The error of a residual grows with how far the variables have moved since it was last computed
/// in float64. So float32 tiles can go on from an exact residual to any accuracy, as in iterative
/// refinement, and only rows that could decide the violation ever need float64.
class ErrorLedger {
 public:
  /// `roundoff` is that of the tiles which update the residuals.
  ErrorLedger(const Problem& problem, const KernelMatrix<double>& exact,
              const std::vector<RowRounding>& rounding, double roundoff, const Team& team);

  void welcome_guests();
  void record_move(Index id, double from, double to);
  void record_update() { ++updates_; }

  [[nodiscard]] const std::vector<double>& bounds() const { return bounds_; }
  [[nodiscard]] const std::vector<double>& checked_values() const { return checked_values_; }
  [[nodiscard]] double noise() const;
  Verdict verify(std::span<Variable> variables, const Accuracy& accuracy);

 private:
  [[nodiscard]] const RowRounding& rounding(Index id) const {
    return (*rounding_)[problem_->rows[id]];
  }
  template <class Weight>
  [[nodiscard]] double mass(const Weight& weight) const;
  void settle_moves(std::span<const Variable> variables);
  [[nodiscard]] std::vector<Index> doubtful(std::span<const Variable> variables) const;
  [[nodiscard]] std::vector<Index> blurring_objective(std::span<const Variable> variables,
                                                      double allowed) const;
  void recompute(Indices ids, std::span<const double> floors, std::span<Variable> variables);

  const Problem* problem_;
  const std::vector<RowRounding>* rounding_;
  double roundoff_;
  KernelProducts<double> exact_;
  double typical_row_ = 0;
  double typical_target_ = 0;

  std::vector<double> bounds_;          // on each residual's error, as of the last check
  std::vector<double> checked_values_;  // the variables then
  // Sums of squares, each term scaled by Sensitivity::as_column.
  double squared_values_ = 0;
  double squared_shift_ = 0;  // of the net moves since that check
  double squared_steps_ = 0;  // of every step since then
  Index updates_ = 0;
  double distrust_ = 1;  // grows if a measured error ever passes its bound
};

}  // namespace pyoptim::smo
