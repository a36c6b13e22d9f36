// What the coordinator of a fit and the shards that hold its rows say to each other.
//
// A request is a run of commands, of which only the last has an answer, so a round takes one trip.
// Variables go by their ids in the whole problem, and rows by their numbers in the whole of X.
#pragma once

#include <cstdint>

#include "base/cluster.hpp"
#include "kernel/layout.hpp"
#include "linalg/row_pool.hpp"
#include "solvers/smo/problem.hpp"

namespace pyoptim::smo {

/// Each with what follows it, and after the arrow, its answer. Once a problem is open, an answer
/// ends with the store's noise.
enum class Command : std::uint8_t {
  measure,    ///< KernelPlan, rows -> RowCheck
  hash,       ///< rows -> their hashes
  fetch,      ///< RowFormat, rows -> RowPool
  open,       ///< KernelPlan, Opening, Members
  move,       ///< Steps, and a RowPool with the rows of the new ones
  hold_back,  ///< takes nothing, and has no answer
  shrink,     ///< Extremes, spared ids
  survey,     ///< SurveyRequest, excluded ids -> SurveyReply, Candidates, a RowPool of the new ones
  admit,      ///< Extremes, spared ids -> whether any waited
  restore,    ///< -> whether any were frozen, all residuals
  verify,     ///< Accuracy -> Verdict, all residuals
};

/// All processes lay out rows from one sample, so a kernel value has the same bits in each.
struct KernelPlan {
  Kernel kernel;
  bool balanced;
  RowPool sample;

  static KernelPlan read(MessageReader& reader) {
    return {reader.get<Kernel>(), reader.get<bool>(), RowPool(reader)};
  }
  void write(Message& message) const { sample.write(message.put(kernel).put(balanced)); }

  [[nodiscard]] Layout layout() const {
    return {sample.format().width, describe_columns(sample.view()), {kernel, balanced}};
  }
};

struct RowCheck {
  bool within_float32 = true;
  bool suits_float32 = false;
  Index overflowing_row = -1;
};

struct Opening {
  bool float32;
  Geometry geometry;
  Index variables;  ///< of the whole problem
  Index cache_bytes;
};

/// One of a shard's own variables. It starts at zero.
struct Member {
  Index id;
  Index row;
  double target;
  double low;
  double high;
};

/// A row travels with the first step of its variable.
struct Step {
  Index id;
  double value;
  bool is_new;
};

struct SurveyRequest {
  Index wanted;
  bool wants_backlog;
};

struct SurveyReply {
  Extremes extremes;
  Index active;
  double backlog;
};

/// A violator or an excluded variable. One that has never moved comes with its row.
struct Candidate {
  Index id;
  double residual;
  bool is_new;
};

}  // namespace pyoptim::smo
