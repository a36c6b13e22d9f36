// SMO from a problem to its solution, wherever the rows live.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "solvers/smo/outer_loop.hpp"

namespace pyoptim::smo {

/// Solves problems on the rows of one kernel.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Starts on float32 tiles where they can serve, and goes on in float64 if they fall short.
  Solution solve(Problem problem, const Session& session);

  /// K times the values, roughly, on those rows. Both lists are ascending, and the rows include
  /// the columns.
  virtual std::vector<double> estimate(Indices rows, Indices columns,
                                       std::span<const double> values, const Team& team) = 0;

  /// What centring adds to the intercept for each unit of a support vector's coefficient.
  [[nodiscard]] virtual double intercept_shift(Index row) const = 0;

 protected:
  /// The size of kernel values on a median row.
  [[nodiscard]] virtual double typical_value() const = 0;
  [[nodiscard]] virtual bool has_float32() const = 0;
  virtual std::unique_ptr<GradientStore<float>> float_store(const Problem& problem,
                                                            const Session& session) = 0;
  virtual std::unique_ptr<GradientStore<double>> double_store(const Problem& problem,
                                                              const Session& session) = 0;
};

/// Calls `solve` for each of `count` independent problems of about `rows` rows. They run side by
/// side where there are enough to keep the threads busy, and otherwise each has all the threads.
void for_each_problem(Index count, Index rows, const SmoOptions& options, Monitor& monitor,
                      const Team& team, const std::function<void(const Session&)>& solve);

}  // namespace pyoptim::smo
