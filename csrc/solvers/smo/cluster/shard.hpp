// A worker's side of SMO on a cluster.
#pragma once

#include <memory>
#include <vector>

#include "base/team.hpp"
#include "solvers/smo/cluster/shard_store.hpp"

namespace pyoptim::smo {

/// Holds some chunks, in the order of their rows, and the store of the problem that is open.
class Shard final : public Responder {
 public:
  using RowHasher = std::vector<std::uint64_t> (*)(const MatrixView&, Indices, const Team&);

  Shard(std::vector<Chunk> chunks, RowHasher hasher, const Control& control)
      : chunks_(std::move(chunks)), hasher_(hasher), team_(control) {}

  Message answer(MessageReader request) override;

 private:
  /// The chunk that has a row of X, and its place there.
  [[nodiscard]] std::pair<const MatrixView&, Index> locate(Index row) const;
  [[nodiscard]] RowPool collect(const RowFormat& format, Indices rows) const;
  [[nodiscard]] RowCheck measure(const KernelPlan& plan, Indices rows) const;
  [[nodiscard]] std::vector<std::uint64_t> hash(Indices rows) const;
  void open(MessageReader& request);

  std::vector<Chunk> chunks_;
  RowHasher hasher_;
  Team team_;
  std::unique_ptr<ShardStore> store_;
};

}  // namespace pyoptim::smo
