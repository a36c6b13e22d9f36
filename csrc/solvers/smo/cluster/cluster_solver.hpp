// SMO on rows that other processes hold.
#pragma once

#include "solvers/smo/cluster/remote_rows.hpp"
#include "solvers/smo/solver.hpp"

namespace pyoptim::smo {

/// The shards have one problem open at a time, so problems must not run side by side.
class ClusterSolver final : public Solver {
 public:
  /// Has the shards check that the kernel can hold their rows.
  ClusterSolver(RemoteRows& rows, const Team& team);

  std::vector<double> estimate(Indices rows, Indices columns, std::span<const double> values,
                               const Team& team) override;
  [[nodiscard]] double intercept_shift(Index row) const override;

 protected:
  [[nodiscard]] double typical_value() const override { return typical_value_; }
  [[nodiscard]] bool has_float32() const override { return has_float32_; }
  std::unique_ptr<GradientStore<float>> float_store(const Problem& problem,
                                                    const Session& session) override;
  std::unique_ptr<GradientStore<double>> double_store(const Problem& problem,
                                                      const Session& session) override;

 private:
  RemoteRows* rows_;
  double typical_value_ = 0;
  bool has_float32_ = false;
};

}  // namespace pyoptim::smo
