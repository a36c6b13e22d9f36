// SMO on this process's cores.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/training_kernel.hpp"
#include "solvers/smo/outer_loop.hpp"

namespace pyoptim::smo {

/// Solves problems on some segments of a kernel, which share its cached rows. Several threads may
/// use one at once.
class Solver {
 public:
  Solver(TrainingKernel& kernel, std::vector<Index> segments)
      : kernel_(&kernel), segments_(std::move(segments)) {}

  /// Starts on float32 tiles where they can serve, and goes on in float64 if they fall short.
  Solution solve(Problem problem, const Session& session);

  /// K times the values, roughly, on those rows. Both lists of rows are ascending.
  std::vector<double> estimate(Indices rows, Indices columns, std::span<const double> values,
                               const Team& team);

  [[nodiscard]] const TrainingKernel& kernel() const { return *kernel_; }

 private:
  template <class T>
  const CachedRegion<T>& region();

  TrainingKernel* kernel_;
  std::vector<Index> segments_;
  std::mutex mutex_;
  std::tuple<std::optional<CachedRegion<float>>, std::optional<CachedRegion<double>>> regions_;
};

/// Calls `solve` for each of `count` independent problems of about `rows` rows. They run side by
/// side where there are enough to keep the threads busy, and otherwise each has all the threads.
void for_each_problem(Index count, Index rows, const SmoOptions& options, Monitor& monitor,
                      const Team& team, const std::function<void(const Session&)>& solve);

}  // namespace pyoptim::smo
