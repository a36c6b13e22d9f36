// What a store does to its variables on the card. All pointers here are to the card's memory.
#pragma once

#include <span>

#include "cuda/lane.hpp"
#include "solvers/smo/problem.hpp"

namespace pyoptim::cuda {

using smo::Variable;

void set_values(Lane& lane, Variable* variables, Indices ids, const double* values);
/// residuals[ids[i]] -= scale * sums[i]
void subtract(Lane& lane, Variable* variables, Indices ids, const double* sums, double scale);
void gather_residuals(Lane& lane, const Variable* variables, Indices ids, double* out);
void gather_rows(Lane& lane, const Index* rows, Indices ids, Index* out);
void set_marks(Lane& lane, Index* marks, Indices ids, Index mark);

/// A survey deals the active variables out to buckets, and takes the best of each.
inline constexpr Index survey_buckets = 4096;

struct Winner {
  double score;  ///< the gain, or minus the cost; not finite if there is none
  Index id;
  double residual;
};

struct Scan {
  smo::Geometry geometry;
  const Variable* variables;
  const Index* active;
  Index count;
  /// Variables with this mark are passed over.
  const Index* marks;
  Index mark;
};

/// For each side, each bucket's best gain, and then each bucket's least cost.
void find_winners(Lane& lane, const Scan& scan, Winner* out);

}  // namespace pyoptim::cuda
