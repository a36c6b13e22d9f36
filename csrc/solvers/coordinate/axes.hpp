// An objective along its coordinate axes.
#pragma once

#include <memory>

#include "objective/problem.hpp"

namespace pyoptim {

/// Holds a point, and whatever makes a move of one coordinate cheap.
class Axes {
 public:
  explicit Axes(const Problem& problem) : x_(problem.start()) {}
  Axes(const Axes&) = delete;
  Axes& operator=(const Axes&) = delete;
  virtual ~Axes() = default;

  [[nodiscard]] const Point& position() const { return x_; }

  /// Moves coordinate j to the minimum along its axis. False if there is none.
  virtual bool minimize(Index j) = 0;
  /// Ranks coordinates by how much the objective would fall along them.
  virtual double promise(Index j) = 0;
  /// For the record. It has no effect on later moves.
  virtual Assessment observe() = 0;
  /// The value and the optimality at the end of a sweep. They may come from running quantities.
  virtual Assessment assess() = 0;
  /// The latest of those, computed afresh if it was not.
  virtual Assessment confirm(const Assessment& latest) { return latest; }
  /// Whether a direction off the axes is seen to lead further down.
  virtual bool is_trapped() { return false; }

 protected:
  Point x_;
};

std::unique_ptr<Axes> linear_axes(LinearProblem& problem);
std::unique_ptr<Axes> quadratic_axes(QuadraticProblem& problem);
std::unique_ptr<Axes> function_axes(FunctionProblem& problem);

}  // namespace pyoptim
