// One worker's share of a problem: an ordinary store, in which other workers' variables are guests.
#pragma once

#include <memory>
#include <span>

#include "base/team.hpp"
#include "solvers/smo/cluster/protocol.hpp"

namespace pyoptim::smo {

class ShardStore {
 public:
  virtual ~ShardStore() = default;

  /// Takes the commands from `move` on.
  virtual void obey(Command command, MessageReader& request, Message& reply) = 0;
  [[nodiscard]] virtual double noise() const = 0;
};

/// `rows` are those of the members, whose ids ascend.
std::unique_ptr<ShardStore> open_store(const KernelPlan& plan, const Opening& opening,
                                       std::span<const Member> members, RowPool rows,
                                       const Team& team);

}  // namespace pyoptim::smo
