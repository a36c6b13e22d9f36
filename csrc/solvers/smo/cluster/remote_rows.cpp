#include "solvers/smo/cluster/remote_rows.hpp"

#include <algorithm>

namespace pyoptim::smo {

RemoteRows::RemoteRows(Cluster& cluster, KernelPlan plan, Indices order)
    : cluster_(&cluster),
      plan_(std::move(plan)),
      layout_(plan_.layout()),
      order_(order),
      kept_(plan_.sample.format()),
      places_(order.size(), -1) {}

std::vector<std::vector<Index>> RemoteRows::deal(Indices rows) const {
  const std::vector<Holding> holdings = cluster_->holdings();
  std::vector<std::vector<Index>> hands(shard_count(holdings));
  for (Index position = 0; position < std::ssize(rows); ++position) {
    const Index row = order_[rows[position]];
    const auto next = std::ranges::upper_bound(holdings, row, {}, &Holding::first_row);
    hands[next[-1].shard].push_back(position);
  }
  return hands;
}

void RemoteRows::ask_about(Indices rows, const Message& command, const Listener& listen) const {
  while (!rows.empty()) {
    const auto hands = deal(rows);
    std::vector<Message> requests(hands.size());
    for (std::size_t shard = 0; shard < hands.size(); ++shard) {
      std::vector<Index> numbers = hands[shard];
      for (Index& number : numbers) number = order_[rows[number]];
      if (!numbers.empty()) (requests[shard] = command).put(numbers);
    }
    const auto answers = cluster_->exchange(requests);
    if (!answers) continue;
    for (std::size_t shard = 0; shard < hands.size(); ++shard) {
      MessageReader answer((*answers)[shard]);
      if (!hands[shard].empty()) listen(hands[shard], answer);
    }
    return;
  }
}

void RemoteRows::fetch(Indices rows) {
  std::vector<Index> missing;
  std::ranges::copy_if(rows, std::back_inserter(missing),
                       [&](Index row) { return place(row) < 0; });
  ask_about(missing, Message().put(Command::fetch).put(kept_.format()),
            [&](Indices positions, MessageReader& answer) {
              const RowPool pool(answer);
              for (Index i = 0; i < pool.size(); ++i) keep(missing[positions[i]], pool.view(), i);
            });
}

void RemoteRows::keep(Index row, const MatrixView& source, Index place) {
  if (places_[row] >= 0) return;
  places_[row] = kept_.size();
  kept_.append(source, place);
}

}  // namespace pyoptim::smo
