#include "solvers/smo/cpu_solver.hpp"

#include "solvers/smo/cpu_store.hpp"

namespace pyoptim::smo {

template <class T>
const CachedRegion<T>& CpuSolver::region() {
  const std::scoped_lock lock(mutex_);
  auto& slot = std::get<std::optional<CachedRegion<T>>>(regions_);
  return slot ? *slot : slot.emplace(kernel_->region<T>(segments_));
}

std::vector<double> CpuSolver::estimate(Indices rows, Indices columns,
                                        std::span<const double> values, const Team& team) {
  std::vector<double> sums(rows.size());
  const auto multiply = [&]<class T>() {
    CachedKernel<T>(kernel_->matrix<T>(team), region<T>(), team)
        .multiply(rows, columns, values, sums);
  };
  if (kernel_->has_float32()) {
    multiply.operator()<float>();
  } else {
    multiply.operator()<double>();
  }
  return sums;
}

template <class T>
std::unique_ptr<GradientStore<T>> CpuSolver::store(const Problem& problem, const Team& team) {
  const StoreKernel<T> kernel{&kernel_->matrix<T>(team), &region<T>(), &kernel_->exact(),
                              &kernel_->rounding()};
  return std::make_unique<CpuStore<T>>(problem, kernel, team);
}

std::unique_ptr<GradientStore<float>> CpuSolver::float_store(const Problem& problem,
                                                             const Session& session) {
  return store<float>(problem, *session.team);
}

std::unique_ptr<GradientStore<double>> CpuSolver::double_store(const Problem& problem,
                                                               const Session& session) {
  return store<double>(problem, *session.team);
}

}  // namespace pyoptim::smo
