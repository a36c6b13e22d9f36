// Marks a formula that the CPU and the GPU's kernels share.
#pragma once

#ifdef __CUDACC__
#define PYOPTIM_PORTABLE __host__ __device__
#else
#define PYOPTIM_PORTABLE
#endif
