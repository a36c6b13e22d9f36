// The coordinator's side: every call goes to all workers, and their replies are added.
#include <functional>
#include <utility>

#include "models/linear/cluster.hpp"
#include "models/linear/shards.hpp"
#include "models/linear/trainer.hpp"

namespace pyoptim::linear {
namespace {

template <class... Arguments>
Message message_of(Call call, const Arguments&... arguments) {
  Message message;
  message.put(call);
  (message.put(arguments), ...);
  return message;
}

/// After a loss of workers, it sends what `again` gives, which must first bring new ones up to
/// date.
Point total_of(Cluster& cluster, const Message& request, const std::function<Message()>& again) {
  const auto broadcast = [&](const Message& message) {
    return cluster.exchange(std::vector(shard_count(cluster.holdings()), message));
  };
  auto answers = broadcast(request);
  while (!answers) answers = broadcast(again());
  Point total;
  for (const std::string& bytes : *answers) {
    for (MessageReader answer(bytes); !answer.done();) {
      const auto offset = answer.get<Index>();
      const Point values = answer.get_all<double>();
      total.resize(std::max(total.size(), offset + values.size()));
      add_scaled(1, values, std::span(total).subspan(offset, values.size()));
    }
  }
  return total;
}

double pop(Point& values) {
  const double last = values.back();
  values.pop_back();
  return last;
}

/// It follows where the workers stand, so that it can bring new ones there.
class RemoteSum final : public RowSum {
 public:
  RemoteSum(Cluster& cluster, const Posing& posing, Index columns)
      : cluster_(&cluster),
        shape_{columns, posing.outputs, posing.intercept},
        settled_(message_of(Call::pose, posing.loss, posing.outputs, posing.class_targets,
                            posing.class_factors, posing.intercept, posing.centre, posing.band)),
        waiting_(settled_) {
    const Point work = ask(Call::workload);
    workload_ = {work[0], work[1], work[2]};
  }

  [[nodiscard]] ModelShape shape() const override { return shape_; }
  [[nodiscard]] Workload workload() const override { return workload_; }

  LossValue move_to(const Point& x) override {
    LossValue loss = value_of(Call::move_to, x);
    origin_ = x;
    direction_.clear();
    return loss;
  }

  void aim(const Point& direction) override {
    waiting_.append(message_of(Call::aim, direction));
    start_line(direction);
  }

  LossValue leap(const Point& direction) override {
    LossValue loss = value_of(Call::leap, direction);
    start_line(direction);
    step_ = 1;
    return loss;
  }

  LinePoint look(double step) override {
    const Point found = ask(Call::look, step);
    return {found[0], found[1]};
  }

  LossValue settle(double step) override {
    LossValue loss = value_of(Call::settle, step);
    step_ = step;
    return loss;
  }

  Point hessian_times(const Point& direction) override {
    return ask(Call::hessian_times, direction);
  }

  Point hessian_diagonal() override { return ask(Call::hessian_diagonal); }

  Table hessian(Indices variables, const HessianEffort& effort) override {
    return {std::ssize(variables), std::ssize(variables),
            ask(Call::hessian, std::vector(variables.begin(), variables.end()), effort)};
  }

  Audit audit(double share) override {
    const Point found = ask(Call::audit, share);
    return {found[0], found[1]};
  }

  LossValue round_off(double band) override {
    LossValue loss = value_of(Call::round_off, band);
    settled_.append(message_of(Call::move_to, position()))
        .append(message_of(Call::round_off, band));
    return loss;
  }

  Point dual() override { return ask(Call::dual); }

 private:
  template <class... Arguments>
  Point ask(Call call, const Arguments&... arguments) {
    const Message request = message_of(call, arguments...);
    return total_of(*cluster_, std::exchange(waiting_, {}).append(request),
                    [&] { return history().append(request); });
  }

  template <class Argument>
  LossValue value_of(Call call, const Argument& argument) {
    Point found = ask(call, argument);
    const double curved_rows = pop(found);
    const double value = pop(found);
    return {value, std::move(found), curved_rows};
  }

  [[nodiscard]] Point position() const {
    Point x = origin_;
    if (!direction_.empty()) add_scaled(step_, direction_, x);
    return x;
  }

  void start_line(const Point& direction) {
    origin_ = position();
    direction_ = direction;
    step_ = 0;
  }

  [[nodiscard]] Message history() const {
    Message calls = settled_;
    if (!origin_.empty()) calls.append(message_of(Call::move_to, origin_));
    if (!direction_.empty()) {
      calls.append(message_of(Call::aim, direction_)).append(message_of(Call::settle, step_));
    }
    return calls;
  }

  Cluster* cluster_;
  ModelShape shape_;
  Workload workload_;
  Message settled_;  // the posing, and each rounding of the kinks since
  Message waiting_;  // calls without an answer, which go with the next that has one
  Point origin_;
  Point direction_;
  double step_ = 0;
};

class RemoteShards final : public Shards {
 public:
  RemoteShards(Cluster& cluster, Index columns) : cluster_(&cluster), columns_(columns) {}

  Census census() override {
    Point found = ask(message_of(Call::census));
    const double rows = pop(found);
    const double targets = pop(found);
    return {std::move(found), targets, rows};
  }

  Point column_sums() override { return ask(message_of(Call::column_sums)); }
  Point deviations(const Point& centre) override {
    return ask(message_of(Call::deviations, centre));
  }
  double target_deviation(double centre) override {
    return ask(message_of(Call::target_deviation, centre)).front();
  }

  std::unique_ptr<RowSum> pose(const Posing& posing, const Team& /*team*/) override {
    return std::make_unique<RemoteSum>(*cluster_, posing, columns_);
  }

 private:
  // These all come before the first problem is posed.
  Point ask(const Message& request) {
    return total_of(*cluster_, request, [&] { return request; });
  }

  Cluster* cluster_;
  Index columns_;
};

}  // namespace

LinearFit fit_on_cluster(Cluster& cluster, const LinearData& outline, const LinearOptions& options,
                         const LinearModel& start, const Control& control) {
  const Team team(control);
  Monitor monitor(control);
  const Extent extent{outline.matrix.columns(), outline.classes, outline.class_weights};
  RemoteShards shards(cluster, extent.columns);
  return std::move(
      walk_path(shards, extent, options, {&options.C, 1}, start, {&team, &monitor})[0]);
}

}  // namespace pyoptim::linear
