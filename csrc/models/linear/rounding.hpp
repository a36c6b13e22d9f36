// What the rounding of predictions does to the gap of a loss with kinks.
//
// A row on a kink adds the error of its prediction to the gap at first order, times C. That shows
// where the losses have all but vanished, as when the weights interpolate the rows.
#pragma once

#include "models/linear/course.hpp"

namespace pyoptim::linear {

/// A gap that is above anything rounding is likely to add. `centre` is that of the columns,
/// or empty. It reads no row.
double reach_of_rounding(const Problem& problem, const Point& x, const Point& centre);

/// The standing of the model as it is returned, which has one output, from exact residuals. The gap
/// also has what rounding would add, on average, to a check in float64. The rows must be local.
Standing standing_as_returned(const Problem& problem, const Outcome& outcome,
                              const LinearModel& model);

}  // namespace pyoptim::linear
