// How far rounding can move a sum of kernel values.
#pragma once

#include <cstdint>
#include <vector>

namespace pyoptim {

/// An error bound is this many typical errors.
inline constexpr double error_margin = 4;

struct RoundingTerm {
  std::uint64_t row_key;  ///< see PreparedRows::fingerprint
  double size;            ///< weight * Sensitivity::as_column
};

/// Times unit_roundoff * Sensitivity::as_row, the typical error of the sum. Errors of different
/// rows add like a random walk. Those of repeated rows add up in full, and so does a trace of bias
/// in all. An error that all values share, as when the kernel is nearly constant, meets the
/// weights' own sum.
double rounding_mass(std::vector<RoundingTerm>& terms);

}  // namespace pyoptim
