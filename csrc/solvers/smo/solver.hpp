// SMO on this process's cores.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernel/training_kernel.hpp"
#include "solvers/smo/outer_loop.hpp"

namespace pyoptim::smo {

/// Solves problems on some segments of a kernel, which share its cached rows.
class Solver {
 public:
  Solver(TrainingKernel& kernel, std::vector<Index> segments)
      : kernel_(&kernel), segments_(std::move(segments)) {}

  /// Starts on float32 tiles where the kernel has them, and goes on in float64 if they fall short.
  Solution solve(Problem problem, const Session& session);

 private:
  TrainingKernel* kernel_;
  std::vector<Index> segments_;
  std::optional<CachedRegion<float>> single_;
  std::optional<CachedRegion<double>> double_;
};

/// Calls `solve` for each of `count` independent problems of about `rows` rows. They run side by
/// side where there are enough to keep the threads busy, and otherwise each has all the threads.
void for_each_problem(Index count, Index rows, const SmoOptions& options, Monitor& monitor,
                      const Team& team, const std::function<void(const Session&)>& solve);

}  // namespace pyoptim::smo
