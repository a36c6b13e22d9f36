// A worker's side: each call goes to a LocalShard for each chunk, and their replies are added.
#include <deque>

#include "models/linear/cluster.hpp"
#include "models/linear/shards.hpp"
#include "models/linear/trainer.hpp"

namespace pyoptim::linear {
namespace {

Point flat(LossValue loss) {
  loss.gradient.insert(loss.gradient.end(), {loss.value, loss.curved_rows});
  return std::move(loss.gradient);
}

Point ask_shard(Shards& shard, Call call, MessageReader& request) {
  if (call == Call::column_sums) return shard.column_sums();
  if (call == Call::deviations) return shard.deviations(request.get_all<double>());
  if (call == Call::target_deviation) return {shard.target_deviation(request.get<double>())};
  Census census = shard.census();
  census.weights.insert(census.weights.end(), {census.targets, census.rows});
  return census.weights;
}

Point ask_sum(RowSum& sum, Call call, MessageReader& request) {
  switch (call) {
    case Call::move_to:
      return flat(sum.move_to(request.get_all<double>()));
    case Call::aim:
      sum.aim(request.get_all<double>());
      return {};
    case Call::leap:
      return flat(sum.leap(request.get_all<double>()));
    case Call::look: {
      const LinePoint point = sum.look(request.get<double>());
      return {point.slope, point.curvature};
    }
    case Call::settle:
      return flat(sum.settle(request.get<double>()));
    case Call::hessian_times:
      return sum.hessian_times(request.get_all<double>());
    case Call::hessian_diagonal:
      return sum.hessian_diagonal();
    case Call::hessian: {
      const auto variables = request.get_all<Index>();
      return sum.hessian(variables, request.get<HessianEffort>()).values;
    }
    case Call::audit: {
      const Audit audit = sum.audit(request.get<double>());
      return {audit.loss, audit.slack};
    }
    case Call::round_off:
      return flat(sum.round_off(request.get<double>()));
    default: {
      const Workload work = sum.workload();
      return {work.rows, work.entries, work.pairs};
    }
  }
}

class Worker final : public Responder {
 public:
  Worker(std::span<const LabelledChunk> chunks, const Control& control) : team_(control) {
    for (const LabelledChunk& chunk : chunks) parts_.emplace_back(chunk, team_);
  }

  Message answer(MessageReader request) override {
    Message reply;
    while (!request.done()) {
      const auto call = request.get<Call>();
      reply = {};
      if (call == Call::pose) {
        pose(request);
      } else if (call == Call::dual) {
        for (Part& part : parts_) reply.put(part.first_row).put(part.sum->dual());
      } else {
        reply.put(Index{0}).put(add_up(call, request));
      }
    }
    return reply;
  }

 private:
  struct Part {
    Part(const LabelledChunk& chunk, const Team& team)
        : first_row(chunk.first_row),
          rows(chunk.data.matrix, team),
          shard(rows, chunk.data, team) {}

    Index first_row;
    Rows rows;
    LocalShard shard;
    std::unique_ptr<RowSum> sum;
  };

  void pose(MessageReader& request) {
    const Posing posing{request.get<Loss>(),       request.get<Index>(), request.get_all<double>(),
                        request.get_all<double>(), request.get<bool>(),  request.get_all<double>(),
                        request.get<double>()};
    for (Part& part : parts_) part.sum = part.shard.pose(posing, team_);
  }

  Point add_up(Call call, MessageReader& request) {
    const MessageReader arguments = request;
    Point total;
    for (Part& part : parts_) {
      require(call < Call::pose || part.sum, "This worker has no problem posed.");
      request = arguments;
      const Point own = call < Call::pose ? ask_shard(part.shard, call, request)
                                          : ask_sum(*part.sum, call, request);
      total.resize(own.size());
      add_scaled(1, own, total);
    }
    return total;
  }

  Team team_;
  std::deque<Part> parts_;
};

}  // namespace

std::unique_ptr<Responder> respond_for(std::span<const LabelledChunk> chunks,
                                       const Control& control) {
  require(!chunks.empty(), "A worker needs a chunk.");
  return std::make_unique<Worker>(chunks, control);
}

}  // namespace pyoptim::linear
