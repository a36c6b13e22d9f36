// Working-set selection: which variables the next round moves.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pyoptim/smo.hpp"
#include "solvers/smo/gradient_store.hpp"

namespace pyoptim::smo {

class Selector {
 public:
  virtual ~Selector() = default;

  /// The most variables it takes in a round.
  [[nodiscard]] virtual Index capacity() const = 0;

  /// What to ask of the store's survey: how many violators, and which it has already.
  [[nodiscard]] virtual Index wanted() const { return 0; }
  [[nodiscard]] virtual Indices kept() const { return {}; }

  /// The ids of the next block, ascending. Empty if nothing can move.
  virtual std::vector<Index> select(const Survey& survey, std::span<const Variable> variables) = 0;

  /// Sees the block once it is solved.
  virtual void observe(Indices ids, std::span<const Variable> solved) = 0;
};

enum class BlockSizes : std::uint8_t {
  usual,
  warm,    ///< smaller at first, since a warm start leaves few variables to move
  remote,  ///< larger, to make fewer rounds
};

/// The last block's free variables, then the worst violators. Blocks grow with the free variables.
std::unique_ptr<Selector> block_selector(const Geometry& geometry, Index variables,
                                         BlockSizes sizes);

/// One pair at a time among all variables, by PairRule::kkt_max_step or PairRule::kkt_random.
std::unique_ptr<Selector> textbook_selector(const Geometry& geometry, const SmoOptions& options);

}  // namespace pyoptim::smo
