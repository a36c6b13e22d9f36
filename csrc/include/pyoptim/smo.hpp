// Settings of sequential minimal optimisation.
#pragma once

#include <cstdint>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

enum class PairRule : std::uint8_t {
  second_order,        ///< the worst violator, then the partner that gains most
  max_violating_pair,  ///< the worst violator of each direction
  kkt_max_step,        ///< among all rows: the worst KKT violator, then the largest |E1 - E2|
  kkt_random,          ///< among all rows: the worst KKT violator, then a random partner
};

struct SmoOptions {
  PairRule rule = PairRule::second_order;
  /// The largest KKT violation accepted.
  double tolerance = 1e-3;
  /// Pair steps for each problem; negative for no limit.
  Index max_iterations = -1;
  bool shrinking = true;
  /// Negative for default_cache_bytes().
  Index cache_bytes = -1;
  /// For PairRule::kkt_random, and for drawing folds.
  std::uint64_t seed = 0;
};

}  // namespace pyoptim
