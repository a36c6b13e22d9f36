// Fits on one matrix, which is checked and laid out once for all of them.
#pragma once

#include "base/monitor.hpp"
#include "linalg/rows.hpp"
#include "pyoptim/linear.hpp"

namespace pyoptim::linear {

/// Where a fit runs and reports.
struct Venue {
  const Team* team;
  Monitor* monitor;
  /// Counted into `Progress::problem`.
  Index first_problem = 0;
};

class Shards;

/// What is known of the data without its rows.
struct Extent {
  Index columns;
  Index classes;
  std::span<const double> class_weights;
  /// The caller's numbers for the columns, if empty ones have been left out.
  Indices names = {};  // NOLINT(readability-redundant-member-init): may be left out
};

/// Refuses options, values of C and a start that do not suit the data.
void check_path(const Extent& extent, const LinearOptions& options, std::span<const double> Cs,
                const LinearModel& start);

/// As `fit_linear_path`, for rows that may be elsewhere.
std::vector<LinearFit> walk_path(Shards& shards, const Extent& extent, const LinearOptions& options,
                                 std::span<const double> Cs, const LinearModel& start,
                                 const Venue& venue);

/// The same, with `rows` in place of `data.matrix`. Several may run side by side.
std::vector<LinearFit> walk_path(const Rows& rows, const LinearData& data,
                                 const LinearOptions& options, std::span<const double> Cs,
                                 const LinearModel& start, const Venue& venue);

}  // namespace pyoptim::linear
