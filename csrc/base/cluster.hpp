// The way to rows that other processes hold. The caller provides it, so the core has no networking.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/message.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Consecutive rows of X on a shard, all finite.
struct Chunk {
  Index first_row;
  MatrixView rows;
};

/// Consecutive rows of X, up to the first of the next holding.
struct Holding {
  Index first_row;
  Index shard;
};

inline Index shard_count(std::span<const Holding> holdings) {
  require(!holdings.empty() && holdings.front().first_row == 0, "No worker holds the first row.");
  return std::ranges::max(holdings, {}, &Holding::shard).shard + 1;
}

class Cluster {
 public:
  virtual ~Cluster() = default;

  /// In the order of their rows.
  virtual std::vector<Holding> holdings() = 0;

  /// Has each shard with a request that is not empty answer it. Nothing comes back if a shard was
  /// lost. The holdings have then changed, and every shard has forgotten all earlier requests.
  virtual std::optional<std::vector<std::string>> exchange(std::span<const Message> requests) = 0;
};

/// The other end: what a worker runs.
class Responder {
 public:
  virtual ~Responder() = default;

  virtual Message answer(MessageReader request) = 0;
};

}  // namespace pyoptim
