// Blocked QR and triangular solves, through Eigen.
#pragma once

#include "base/team.hpp"
#include "linalg/table.hpp"

namespace pyoptim {

/// Overwrites a matrix that is at least as tall as wide with the R of its QR, and zeros below.
void triangularise(Table& matrix, const Team& team);

/// Overwrites b with U^-1 b, where U is the leading triangle of `upper` with b's size.
void solve_upper(const Table& upper, std::span<double> b);
/// The same with U'.
void solve_upper_transposed(const Table& upper, std::span<double> b);

/// I - factor v v', which turns a vector into `image` times the first unit vector.
struct Reflection {
  std::vector<double> vector;
  double factor = 0;
  double image = 0;
};

Reflection reflection_of(std::span<const double> values);

}  // namespace pyoptim
