// Weighted sums of stored kernel values, in float64.
#include "cuda/kernel/tiles.hpp"
#include "cuda/launch.cuh"

namespace pyoptim::cuda {
namespace {

/// A warp for each row and line, so a sum does not depend on the rows beside it.
template <class T>
__global__ void weigh(Table<T> values, Weighing job) {
  const Index row = thread_number() / warp_size / job.lines;
  const Index line = thread_number() / warp_size % job.lines;
  if (row >= job.rows) return;
  const T* value = values.data + (row * values.stride);
  const double* weight = job.weights.data + (line * job.weights.stride);
  double sum = 0;
#pragma unroll 4
  for (Index j = threadIdx.x % warp_size; j < job.columns; j += warp_size) {
    sum = fma(static_cast<double>(value[j]), weight[j], sum);
  }
  for (int gap = warp_size / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(whole_warp, sum, gap);
  if (threadIdx.x % warp_size == 0) job.sums.data[(row * job.sums.stride) + line] += sum;
}

}  // namespace

template <class T>
void add_weighted(Lane& lane, Table<T> values, const Weighing& weighing) {
  launch(lane, grid_over(weighing.rows * weighing.lines * warp_size), weigh<T>, values, weighing);
}

template void add_weighted(Lane&, Table<float>, const Weighing&);
template void add_weighted(Lane&, Table<double>, const Weighing&);

}  // namespace pyoptim::cuda
