// Logistic regression and the linear SVMs on rows that other processes hold.
#pragma once

#include <memory>

#include "base/cluster.hpp"
#include "pyoptim/linear.hpp"

namespace pyoptim::linear {

/// A call of Shards or RowSum, followed by its arguments. A request is a run of calls, of which
/// only the last is answered: by pairs of an offset and values, to be added up at those offsets.
enum class Call : std::uint8_t {
  census,
  column_sums,
  deviations,
  target_deviation,
  pose,
  workload,
  move_to,
  aim,
  leap,
  look,
  settle,
  hessian_times,
  hessian_diagonal,
  hessian,
  audit,
  round_off,
  dual,
};

/// A chunk with its own targets and weights.
struct LabelledChunk {
  Index first_row;
  LinearData data;
};

/// A worker's side. What the chunks and the control refer to must outlive it.
std::unique_ptr<Responder> respond_for(std::span<const LabelledChunk> chunks,
                                       const Control& control);

/// As fit_linear(). Of `outline` it reads only the shape, the classes and their weights.
LinearFit fit_on_cluster(Cluster& cluster, const LinearData& outline, const LinearOptions& options,
                         const LinearModel& start, const Control& control);

}  // namespace pyoptim::linear
