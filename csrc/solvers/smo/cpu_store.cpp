#include "solvers/smo/cpu_store.hpp"

#include "linalg/vectors.hpp"

namespace pyoptim::smo {
namespace {

ExactProduct exact_product(const KernelMatrix<double>& matrix, const Team& team) {
  return std::bind_front(&KernelProducts<double>::multiply,
                         std::make_shared<KernelProducts<double>>(matrix, team));
}

}  // namespace

template <class T>
CpuStore<T>::CpuStore(const Problem& problem, const StoreKernel<T>& kernel, const Team& team)
    : ShrinkingStore<T>(problem, {problem,
                                  exact_product(*kernel.exact, team),
                                  *kernel.rounding,
                                  {unit_roundoff<T>, unit_roundoff<double>}}),
      kernel_(*kernel.matrix, *kernel.region, team),
      surveyor_(problem.geometry) {
  this->start();
}

template <class T>
Survey CpuStore<T>::survey(Index wanted, Indices excluded) {
  return surveyor_.survey(this->variables(), this->active(), {wanted, excluded});
}

template <class T>
void CpuStore<T>::load(Block<T>& block) {
  block.variables = gather(this->variables(), block.ids);
  fill_kernel(block, kernel_, gather(this->problem().rows, block.ids));
}

template <class T>
void CpuStore<T>::update(Indices ids, Indices rows, const Steps& steps) {
  sums_.resize(ids.size());
  kernel_.multiply(rows, steps.rows, steps.sizes, sums_);
  for (Index i = 0; i < std::ssize(ids); ++i) this->residual(ids[i]) -= sums_[i];
}

template <class T>
void CpuStore<T>::update_frozen(Indices ids, const Steps& steps) {
  update(ids, gather(this->problem().rows, ids), steps);
}

template <class T>
void CpuStore<T>::active_changed() {
  active_rows_ = gather(this->problem().rows, this->active());
}

template class CpuStore<float>;
template class CpuStore<double>;

}  // namespace pyoptim::smo
