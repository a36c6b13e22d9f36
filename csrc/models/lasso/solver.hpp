// The Lasso for one target, at one alpha after another.
//
// A round lets the worst violators into a working set, solves on that set, and takes exact slopes
// from the design. The duality gap comes from those slopes alone, so nothing that the inner solvers
// approximate can make it look smaller.
#pragma once

#include "models/lasso/course.hpp"
#include "models/lasso/gap.hpp"
#include "models/lasso/screen.hpp"

namespace pyoptim::lasso {

class Solver {
 public:
  /// `start` is empty, or has a weight for each column.
  Solver(Design& design, Index target, std::span<const double> start, const Run& run);

  /// Starts from the last solution, and adds to the report. `next_alpha` is the one to come, or
  /// this one. It leaves the design at the solution.
  void solve(double alpha, double next_alpha, Index problem, LassoReport& report);

  [[nodiscard]] SparseModel model() const;

  /// The least alpha at which no penalised weight leaves its origin.
  double largest_alpha();

 private:
  /// What the rounds at one alpha ask of the inner solver.
  struct Pace {
    /// Of the gap that is allowed, the share that the inner tolerances aim for.
    double share = 0.3;
    Index sweeps = 40;
  };

  /// An `estimate` keeps the members' slopes as the inner solver left them.
  void evaluate(bool estimate = false);
  Assessment assess();
  void look_closer(Assessment& state);
  bool admit();
  void set_tolerances(const Assessment& state, double share, bool settled);
  Assessment improve(const Assessment& state, Pace& pace);
  void aim(double alpha);
  [[nodiscard]] double goal() const { return run_.options->tolerance * scale_; }

  Design* design_;
  Run run_;
  Penalties penalties_;
  ColumnFrame target_;
  /// y'y
  double scale_;
  WorkingSet members_;
  Screen screen_;

  double alpha_ = infinity;
  /// The alpha down to which `outsiders_` is complete; infinite before the first evaluation.
  double screened_ = infinity;
  std::span<const Outsider> outsiders_;
  double squares_ = 0;
  bool estimated_ = false;
  /// The members and then the outsiders, as last assessed.
  std::vector<Variable> variables_;

  double earlier_alpha_ = infinity;
  std::vector<double> earlier_x_;
};

}  // namespace pyoptim::lasso
