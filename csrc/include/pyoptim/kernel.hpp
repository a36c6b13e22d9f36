// Kernel functions.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "pyoptim/control.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

enum class KernelType : std::uint8_t {
  linear,       ///< x.z
  polynomial,   ///< (gamma x.z + coef0)^degree
  rbf,          ///< exp(-gamma |x - z|^2)
  sigmoid,      ///< tanh(gamma x.z + coef0)
  laplacian,    ///< exp(-gamma |x - z|_1)
  precomputed,  ///< the data is the kernel matrix
};

struct Kernel {
  KernelType type = KernelType::rbf;
  double gamma = 1;
  int degree = 3;
  double coef0 = 0;
};

/// A kernel of the caller's own over rows numbered from 0. It writes K(rows[i], columns[j]) to
/// `out[i * columns.size() + j]`, and runs on the calling thread alone.
using KernelCallback =
    std::function<void(std::span<const Index> rows, std::span<const Index> columns, double* out)>;

struct ScaledGamma {
  double gamma = 1;
  /// A column so large that, at this gamma, the others cannot change the kernel; else -1.
  Index swamping_column = -1;
};

/// 1 / (columns x the variance of all entries), with rows counted by weight if any are given.
ScaledGamma scaled_gamma(const MatrixView& data, std::span<const double> weights = {},
                         const Control& control = {});

}  // namespace pyoptim
