// Turns a query's kernel sums into decision values, and tells whether float32 has settled them.
#pragma once

#include <span>
#include <vector>

#include "kernel/layout.hpp"
#include "kernel/rounding.hpp"
#include "models/svm/expansion.hpp"
#include "models/svm/readout.hpp"

namespace pyoptim::svm {

/// Queries go through float32 tiles with a bound on their error. Those that the bound leaves in
/// doubt, in size or in sign, go through float64 tiles afterwards.
class Judge {
 public:
  Judge(const Kernel& kernel, const MatrixView& support_vectors, const SvmCoefficients& model);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Readout& readout() const { return readout_; }
  [[nodiscard]] Index pairs() const { return std::ssize(intercepts_); }

  /// Given the support vectors' rounding, and the roundoff of the float32 tiles.
  void allow_float32(std::span<const RowRounding> rounding, double roundoff);

  /// No query has a smaller error than one at the centre.
  [[nodiscard]] bool tries_float32(double accuracy) const {
    return !masses_.empty() && float32_reaches(RowSize{}, accuracy);
  }

  /// Whether tiles of type T can take that query. Refuses one that none can.
  template <class T>
  [[nodiscard]] bool admits(const RowSize& size, double accuracy, const MatrixView& queries,
                            Index row) const {
    constexpr bool single = sizeof(T) == 4;
    if (layout_.function().can_hold<T>(size)) return !single || float32_reaches(size, accuracy);
    require_finite_row(queries, row);
    require(single, "The kernel overflows on row ", row, " of X. Scale the data.");
    return false;
  }

  /// Writes an admitted query's values. False if they are in doubt.
  template <class T>
  bool settles(const double* sums, const RowSize& size, Index row, std::span<double> values) const {
    readout_.combine(sums, intercepts_, values.data());
    if (sizeof(T) == 4) return signs_are_certain(values, size);
    require_finite_values(values, row);
    return true;
  }

 private:
  [[nodiscard]] double error_per_mass(const RowSize& query) const {
    return error_margin * roundoff_ * layout_.function().sensitivity(query).as_row;
  }
  [[nodiscard]] bool float32_reaches(const RowSize& query, double accuracy) const {
    return error_per_mass(query) * largest_mass_ <= accuracy;
  }
  [[nodiscard]] bool signs_are_certain(std::span<const double> values, const RowSize& query) const;

  const SvmCoefficients* model_;
  Readout readout_;
  Layout layout_;
  std::vector<double> intercepts_;
  std::vector<double> masses_;  // of each pair; see rounding_mass()
  double largest_mass_ = 0;
  double roundoff_ = 0;
};

}  // namespace pyoptim::svm
