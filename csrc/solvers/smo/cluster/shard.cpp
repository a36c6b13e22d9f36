#include "solvers/smo/cluster/shard.hpp"

#include <algorithm>

#include "kernel/rounding.hpp"

namespace pyoptim::smo {

std::pair<const MatrixView&, Index> Shard::locate(Index row) const {
  const auto next = std::ranges::upper_bound(chunks_, row, {}, &Chunk::first_row);
  const bool held = next != chunks_.begin() && row - next[-1].first_row < row_count(next[-1].rows);
  require(held, "Row ", row, " is not on this worker.");
  return {next[-1].rows, row - next[-1].first_row};
}

RowPool Shard::collect(const RowFormat& format, Indices rows) const {
  RowPool pool(format);
  for (const Index row : rows) {
    team_.poll();
    const auto [matrix, place] = locate(row);
    pool.append(matrix, place);
  }
  return pool;
}

RowCheck Shard::measure(const KernelPlan& plan, Indices rows) const {
  constexpr Index batch = 4096;
  const Layout layout = plan.layout();
  PreparedRows<float> singles(layout, simd::routines<float>());
  PreparedRows<double> doubles(layout, simd::routines<double>());
  RowCheck check;
  for (Index first = 0; first < std::ssize(rows) && check.overflowing_row < 0; first += batch) {
    const RowPool pool = collect(plan.sample.format(), slice(rows, first, batch));
    std::vector<RowRounding> rounding;
    const auto first_too_large = [&](auto& prepared) {
      prepared.assign(pool.view(), index_range(0, pool.size()), team_);
      return measure_rows(prepared, pool.size(), layout.function(), rounding);
    };
    if (first_too_large(singles)) {
      check.within_float32 = false;
      if (const auto row = first_too_large(doubles)) check.overflowing_row = rows[first + *row];
    }
    check.suits_float32 = check.suits_float32 || suits_float32(rounding);
  }
  return check;
}

std::vector<std::uint64_t> Shard::hash(Indices rows) const {
  const RowPool pool =
      collect({RowFormat::Storage::sparse, column_count(chunks_.at(0).rows)}, rows);
  return hasher_(pool.view(), index_range(0, pool.size()), team_);
}

void Shard::open(MessageReader& request) {
  store_.reset();
  const KernelPlan plan = KernelPlan::read(request);
  const auto opening = request.get<Opening>();
  const auto members = request.get_all<Member>();
  std::vector<Index> rows(members.size());
  std::ranges::transform(members, rows.begin(), &Member::row);
  store_ = open_store(plan, opening, members, collect(plan.sample.format(), rows), team_);
}

Message Shard::answer(MessageReader request) {
  Message reply;
  while (!request.done()) {
    const auto command = request.get<Command>();
    if (command == Command::measure) {
      const KernelPlan plan = KernelPlan::read(request);
      reply.put(measure(plan, request.get_all<Index>()));
    } else if (command == Command::hash) {
      reply.put(hash(request.get_all<Index>()));
    } else if (command == Command::fetch) {
      const auto format = request.get<RowFormat>();
      collect(format, request.get_all<Index>()).write(reply);
    } else if (command == Command::open) {
      open(request);
    } else {
      require(store_ != nullptr, "This worker has no problem open.");
      store_->obey(command, request, reply);
    }
  }
  if (store_) reply.put(store_->noise());
  return reply;
}

}  // namespace pyoptim::smo
