// Marks the formulas that the host shares with CUDA kernels.
#pragma once

#ifdef __CUDACC__
#define PYOPTIM_ANYWHERE __host__ __device__
#else
#define PYOPTIM_ANYWHERE
#endif
