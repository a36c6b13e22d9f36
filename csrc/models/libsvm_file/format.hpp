// What reading and writing LIBSVM's format share.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/arithmetic.hpp"
#include "pyoptim/libsvm_file.hpp"

namespace pyoptim::libsvm_file {

// In the order of SvmType and of KernelType. The format has no Laplacian kernel.
inline constexpr std::array<std::string_view, 5> type_names{"c_svc", "nu_svc", "one_class",
                                                            "epsilon_svr", "nu_svr"};
inline constexpr std::array<std::string_view, 6> kernel_names{
    "linear", "polynomial", "rbf", "sigmoid", "", "precomputed"};

constexpr bool reads_degree(KernelType type) { return type == KernelType::polynomial; }
constexpr bool reads_coef0(KernelType type) {
  return reads_degree(type) || type == KernelType::sigmoid;
}
constexpr bool reads_gamma(KernelType type) { return reads_coef0(type) || type == KernelType::rbf; }

constexpr std::string_view noise_keyword(SvmType type) {
  return type == SvmType::one_class ? "prob_density_marks" : "probA";
}

struct Reordered {
  SvmCoefficients coefficients;
  std::vector<Index> old_places;  ///< of each support vector
};

/// The same classifier with class `order[c]` as its class c. The precedence is left empty.
Reordered reorder_classes(const SvmCoefficients& model, Indices order);

}  // namespace pyoptim::libsvm_file
