#include "models/svm/judge.hpp"

#include <cmath>

namespace pyoptim::svm {

Judge::Judge(const Kernel& kernel, const MatrixView& support_vectors, const SvmCoefficients& model)
    : model_(&model),
      readout_(model),
      layout_(support_vectors, index_range(0, std::ssize(model.support)),
              KernelFunction(kernel, is_balanced(model.type))),
      intercepts_(model.intercepts) {
  if (kernel.type != KernelType::linear) return;
  const auto shifts =
      centre_products(support_vectors, index_range(0, std::ssize(model.support)), layout_);
  readout_.for_each_expansion(model, [&](Index pair, const auto& terms) {
    for (const auto& [j, coefficient] : terms) intercepts_[pair] += coefficient * shifts[j];
  });
}

void Judge::allow_float32(std::span<const RowRounding> rounding, double roundoff) {
  std::vector<RoundingTerm> weighted;
  readout_.for_each_expansion(*model_, [&](Index /*pair*/, const auto& terms) {
    weighted.clear();
    for (const auto& [j, coefficient] : terms) {
      weighted.push_back({rounding[j].key, coefficient * rounding[j].sensitivity.as_column});
    }
    masses_.push_back(rounding_mass(weighted));
  });
  largest_mass_ = std::ranges::max(masses_);
  roundoff_ = roundoff;
}

bool Judge::signs_are_certain(std::span<const double> values, const RowSize& query) const {
  const double error = error_per_mass(query);
  bool certain = true;
  for (std::size_t pair = 0; pair < values.size(); ++pair) {
    certain &= std::abs(values[pair]) >= error * masses_[pair];
  }
  return certain;
}

}  // namespace pyoptim::svm
