// gamma = "scale", in two steps for data that comes in parts.
#pragma once

#include <span>

#include "base/team.hpp"
#include "linalg/column_sample.hpp"
#include "pyoptim/kernel.hpp"

namespace pyoptim {

/// Weighted moments of all entries. Those of parts add up, if they were given one sample.
struct EntrySums {
  double entries = 0;
  double first = 0;
  double second = 0;
};

EntrySums sum_entries(const MatrixView& data, std::span<const double> weights,
                      const ColumnSample& sample, const Team& team);

ScaledGamma gamma_of(const EntrySums& total, const ColumnSample& sample, Index columns);

}  // namespace pyoptim
