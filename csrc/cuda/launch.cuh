// Starting kernels, and what they all use.
#pragma once

#include <cuda_runtime.h>

#include "cuda/lane.hpp"

namespace pyoptim::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

/// Throws std::runtime_error unless the call succeeded.
void check(cudaError_t status);

struct Grid {
  dim3 blocks;
  int threads;
  int shared_bytes = 0;
};

/// A thread for each item.
inline Grid grid_over(Index items) {
  constexpr int threads = 256;
  return {dim3(static_cast<unsigned>(divide_up(items, threads))), threads};
}

__device__ inline Index thread_number() { return (Index{blockIdx.x} * blockDim.x) + threadIdx.x; }

template <class... Parameters, class... Arguments>
void launch(Lane& lane, const Grid& grid, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  constexpr int usual_shared_bytes = 32 << 10;
  if (grid.blocks.x == 0 || grid.blocks.y == 0) return;
  if (grid.shared_bytes > usual_shared_bytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               grid.shared_bytes));
  }
  kernel<<<grid.blocks, grid.threads, grid.shared_bytes, lane.stream()>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace pyoptim::cuda
