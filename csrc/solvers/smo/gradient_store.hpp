// The seam between the outer loop of SMO and wherever the rows live.
#pragma once

#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "solvers/smo/problem.hpp"

namespace pyoptim::smo {

struct Survey {
  Extremes extremes;
  /// The worst from each direction, ascending.
  std::vector<Index> violators;
  Index active = 0;
};

/// Some variables with their kernel matrix.
template <class T>
struct Block {
  std::vector<Index> ids;  ///< ascending
  std::vector<Variable> variables;
  Buffer<T> kernel;
  Index stride = 0;  ///< rows are padded to this with finite values

  [[nodiscard]] Index size() const { return std::ssize(ids); }
  [[nodiscard]] const T* row(Index position) const { return kernel.data() + (position * stride); }
};

struct Verdict {
  Extremes extremes;           ///< over all variables, in float64
  double floor = 0;            ///< what float64's own rounding could add to their violation
  Extremes feared = extremes;  ///< with that rounding against them
};

/// Holds the variables and their residuals, in float64, and updates them with kernel values of
/// type T. Those that shrinking has set aside are "frozen"; the others are "active".
template <class T>
class GradientStore {
 public:
  virtual ~GradientStore() = default;

  /// Looks over the active variables for up to `wanted` violators other than `excluded`.
  virtual Survey survey(Index wanted, Indices excluded) = 0;

  /// Fills in the block for its ids.
  virtual void load(Block<T>& block) = 0;

  /// Takes over the block's values, and updates the active residuals for those that moved.
  virtual void apply(const Block<T>& block) = 0;

  /// Freezes variables that are far from violating, if there are enough to gain by it.
  /// Those in `spared`, which is ascending, stay.
  virtual void shrink(const Extremes& extremes, Indices spared) = 0;

  /// Starts on a random share of the variables, if that pays. The rest wait, frozen.
  virtual void hold_back() = 0;

  /// Lets in the next share of those that wait, and freezes all that lie well inside `extremes`.
  /// False if none were waiting.
  virtual bool admit(const Extremes& extremes, Indices spared) = 0;

  /// Brings frozen variables up to date and makes them active. False if there were none.
  virtual bool restore() = 0;

  /// What restore() would cost, as a share of all the work so far.
  [[nodiscard]] virtual double backlog() const = 0;

  /// The typical rounding error that a residual carries by now.
  [[nodiscard]] virtual double noise() const = 0;

  /// Recomputes in float64 every residual that could decide the violation. Call restore() first.
  /// If that is within `tolerance`, it goes on until the residuals give the objective well within
  /// a relative error of `objective_error`.
  virtual Verdict verify(double tolerance, double objective_error) = 0;

  /// Its residuals hold only after restore().
  [[nodiscard]] virtual State state() const = 0;

  /// Whether each round costs a trip to other processes, which calls for larger blocks.
  [[nodiscard]] virtual bool is_remote() const { return false; }

  /// All of them. Frozen ones have stale residuals, and in a remote store so do all others outside
  /// the last survey, until restore().
  [[nodiscard]] virtual std::span<const Variable> variables() const = 0;
};

}  // namespace pyoptim::smo
