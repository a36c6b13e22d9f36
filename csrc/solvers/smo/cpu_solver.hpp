// SMO on this process's cores.
#pragma once

#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/training_kernel.hpp"
#include "solvers/smo/solver.hpp"

namespace pyoptim::smo {

/// Solves problems on some segments of a kernel, which share its cached rows. Several threads may
/// use one at once.
class CpuSolver final : public Solver {
 public:
  CpuSolver(TrainingKernel& kernel, std::vector<Index> segments)
      : kernel_(&kernel), segments_(std::move(segments)) {}

  std::vector<double> estimate(Indices rows, Indices columns, std::span<const double> values,
                               const Team& team) override;
  [[nodiscard]] double intercept_shift(Index row) const override {
    return kernel_->intercept_shift(row);
  }

 protected:
  [[nodiscard]] double typical_value() const override { return kernel_->typical_value(); }
  [[nodiscard]] bool has_float32() const override { return kernel_->has_float32(); }
  std::unique_ptr<GradientStore<float>> float_store(const Problem& problem,
                                                    const Session& session) override;
  std::unique_ptr<GradientStore<double>> double_store(const Problem& problem,
                                                      const Session& session) override;

 private:
  template <class T>
  const CachedRegion<T>& region();
  template <class T>
  std::unique_ptr<GradientStore<T>> store(const Problem& problem, const Team& team);

  TrainingKernel* kernel_;
  std::vector<Index> segments_;
  std::mutex mutex_;
  std::tuple<std::optional<CachedRegion<float>>, std::optional<CachedRegion<double>>> regions_;
};

}  // namespace pyoptim::smo
