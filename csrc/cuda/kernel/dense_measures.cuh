// What one warp adds to its part of a tile for one slab of features.
#pragma once

#include <cuda_fp16.h>

#include "cuda/kernel/curves.cuh"

namespace pyoptim::cuda {

inline constexpr int chunk_bytes = 16;
inline constexpr int slab_chunks = slab_bytes / chunk_bytes;

/// Where a chunk of a row lies in shared memory. The shuffle spreads a column over all banks.
__device__ inline int chunk_at(int row, int chunk) {
  return (row * slab_bytes) + ((chunk ^ (row % slab_chunks)) * chunk_bytes);
}

/// A thread's share of its warp's measures, as the tensor cores lay them out.
template <class T>
struct Fragment {
  static constexpr int rows = 8;
  static constexpr int columns = 64 / sizeof(T);
  static constexpr int warp_rows = 8 * rows;
  static constexpr int warp_columns = 4 * columns;

  __device__ static int row(int r) { return (8 * r) + (threadIdx.x % warp_size / 4); }
  __device__ static int column(int c) { return (8 * (c / 2)) + (2 * (threadIdx.x % 4)) + (c % 2); }

  T at[rows][columns];
};

template <class T>
struct Products;

/// Each feature is the sum of two halves, which keeps 22 bits of it.
template <>
struct Products<float> {
  __device__ static void load(unsigned (&to)[4], const char* from) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(from)))
                 : "memory");
  }

  __device__ static void multiply(float (&sum)[4], const unsigned (&x)[4], const unsigned* z) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(z[0]), "r"(z[1]));
  }

  __device__ static void add(const char* rows, const char* columns, Fragment<float>& measures) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      unsigned x[2][4][4];  // by 16 rows, then the two leading and two trailing sets of 16 features
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        load(x[k / 4][k % 4], rows + chunk_at((32 * half) + (16 * (k / 4)) + (lane % 16),
                                              (2 * (k % 4)) + (lane / 16)));
      }
#pragma unroll
      for (int c = 0; c < Fragment<float>::columns; c += 2) {
        unsigned leading[4];
        unsigned trailing[4];
        load(leading, columns + chunk_at((4 * c) + (lane % 8), lane / 8));
        load(trailing, columns + chunk_at((4 * c) + (lane % 8), 4 + (lane / 8)));
#pragma unroll
        for (int m = 0; m < 2; ++m) {
          // Tensor cores round towards zero, so each slab starts afresh, with its small terms.
          float sum[4] = {};
          multiply(sum, x[m][2], leading);
          multiply(sum, x[m][3], leading + 2);
          multiply(sum, x[m][0], trailing);
          multiply(sum, x[m][1], trailing + 2);
          multiply(sum, x[m][0], leading);
          multiply(sum, x[m][1], leading + 2);
#pragma unroll
          for (int k = 0; k < 4; ++k)
            measures.at[(4 * half) + (2 * m) + (k / 2)][c + (k % 2)] += sum[k];
        }
      }
    }
  }
};

template <>
struct Products<double> {
  __device__ static void multiply(double* sum, double x, double z) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(sum[0]), "+d"(sum[1])
        : "d"(x), "d"(z));
  }

  __device__ static void add(const char* rows, const char* columns, Fragment<double>& measures) {
    using Part = Fragment<double>;
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      const int chunk = (2 * (threadIdx.x % 4)) + half;
      const auto pair = [&](const char* slab, int eighth) {
        return *reinterpret_cast<const double2*>(slab + chunk_at(Part::row(eighth), chunk));
      };
      double2 z[Part::columns / 2];
#pragma unroll
      for (int c = 0; c < Part::columns / 2; ++c) z[c] = pair(columns, c);
#pragma unroll
      for (int r = 0; r < Part::rows; ++r) {
        const double2 x = pair(rows, r);
#pragma unroll
        for (int c = 0; c < Part::columns; c += 2) multiply(&measures.at[r][c], x.x, z[c / 2].x);
#pragma unroll
        for (int c = 0; c < Part::columns; c += 2) multiply(&measures.at[r][c], x.y, z[c / 2].y);
      }
    }
  }
};

template <class T>
struct Distances {
  __device__ static void add(const char* rows, const char* columns, Fragment<T>& measures) {
    using Part = Fragment<T>;
    struct alignas(chunk_bytes) Chunk {
      T at[chunk_bytes / sizeof(T)];
    };
#pragma unroll 1
    for (int chunk = 0; chunk < slab_chunks; ++chunk) {
      Chunk x[Part::rows];
#pragma unroll
      for (int r = 0; r < Part::rows; ++r) {
        x[r] = *reinterpret_cast<const Chunk*>(rows + chunk_at(Part::row(r), chunk));
      }
#pragma unroll
      for (int c = 0; c < Part::columns; ++c) {
        const Chunk z = *reinterpret_cast<const Chunk*>(columns + chunk_at(Part::column(c), chunk));
#pragma unroll
        for (int r = 0; r < Part::rows; ++r) {
#pragma unroll
          for (int k = 0; k < chunk_bytes / sizeof(T); ++k)
            measures.at[r][c] -= abs(x[r].at[k] - z.at[k]);
        }
      }
    }
  }
};

}  // namespace pyoptim::cuda
