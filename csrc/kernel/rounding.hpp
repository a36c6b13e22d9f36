// How far rounding can move kernel values and their sums, and so whether float32 can serve.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernel/prepared_rows.hpp"

namespace pyoptim {

struct RowRounding {
  Sensitivity sensitivity;
  std::uint64_t key;  ///< see PreparedRows::fingerprint
};

/// Appends the rounding of the first `count` rows. Stops at one that T cannot hold, and returns it.
template <class T>
std::optional<Index> measure_rows(const PreparedRows<T>& rows, Index count,
                                  const KernelFunction& function,
                                  std::vector<RowRounding>& rounding) {
  for (Index row = 0; row < count; ++row) {
    const RowSize& size = rows.size(row);
    if (!function.can_hold<T>(size)) return row;
    rounding.push_back({function.sensitivity(size), rows.fingerprint(row)});
  }
  return std::nullopt;
}

/// Below this many rows, the float64 check at the end would cost what float32 had saved.
inline constexpr Index float32_rows = 768;

/// Whether kernel values on those rows stay far from float32's underflow.
bool suits_float32(std::span<const RowRounding> rows);

/// The size of kernel values on a median row.
double typical_kernel_value(std::span<const RowRounding> rows);

/// `row` is the caller's number for it.
[[noreturn]] void refuse_overflow(Index row);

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
double rounding_mass(std::span<const RoundingTerm> terms);

}  // namespace pyoptim
