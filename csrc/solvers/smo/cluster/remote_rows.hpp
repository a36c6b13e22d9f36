// The rows of a kernel as the coordinator sees them: it keeps only those whose variables have
// moved.
#pragma once

#include <functional>
#include <vector>

#include "solvers/smo/cluster/protocol.hpp"

namespace pyoptim::smo {

class RemoteRows {
 public:
  /// Sees one shard's answer about those positions in the list of rows.
  using Listener = std::function<void(Indices positions, MessageReader& answer)>;

  /// Kernel row i is row `order[i]` of X.
  RemoteRows(Cluster& cluster, KernelPlan plan, Indices order);

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Indices order() const { return order_; }

  /// For each shard, the positions in `rows` of those that it holds.
  [[nodiscard]] std::vector<std::vector<Index>> deal(Indices rows) const;

  /// Sends each shard the command followed by its share of the rows, until all have answered.
  void ask_about(Indices rows, const Message& command, const Listener& listen) const;

  /// Keeps those rows from now on.
  void fetch(Indices rows);
  void keep(Index row, const MatrixView& source, Index place);

  [[nodiscard]] MatrixView kept() const { return kept_.view(); }
  /// Among the kept rows, or -1.
  [[nodiscard]] Index place(Index row) const { return places_[row]; }

 private:
  Cluster* cluster_;
  KernelPlan plan_;
  Layout layout_;
  Indices order_;
  RowPool kept_;
  std::vector<Index> places_;
};

}  // namespace pyoptim::smo
