// The gradient store whose residuals and kernel values are on the shards.
#pragma once

#include <functional>
#include <vector>

#include "solvers/smo/cluster/remote_rows.hpp"
#include "solvers/smo/surveyor.hpp"

namespace pyoptim::smo {

struct ClusterSettings {
  Index cache_bytes;  ///< of each shard
  bool has_deadline;
};

/// Commands without an answer wait, and go with the next that has one. The values are kept here,
/// so when a shard is lost, the problem is opened again from them.
template <class T>
class ClusterStore final : public GradientStore<T> {
 public:
  /// The problem's sides, if it has two, must be split by sign.
  ClusterStore(const Problem& problem, RemoteRows& rows, const ClusterSettings& settings,
               const Team& team);

  Survey survey(Index wanted, Indices excluded) override;
  void load(Block<T>& block) override;
  void apply(const Block<T>& block) override;
  void shrink(const Extremes& extremes, Indices spared) override;
  void hold_back() override;
  bool admit(const Extremes& extremes, Indices spared) override;
  bool restore() override;
  [[nodiscard]] double backlog() const override { return backlog_; }
  [[nodiscard]] double noise() const override { return noise_; }
  Verdict verify(double tolerance, double objective_error) override;
  [[nodiscard]] State state() const override;
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] std::span<const Variable> variables() const override { return variables_; }

 private:
  /// A shard that has some of the variables.
  struct Part {
    Index shard;
    std::vector<Index> ids;
    Index active;
  };
  using Speaker = std::function<void(const Part&, Message&)>;
  using Listener = std::function<void(Part&, MessageReader&)>;

  void open();
  void tell(const Speaker& speak);
  void ask(const Speaker& speak, const Listener& listen);
  void tell_steps(Indices ids);
  [[nodiscard]] Speaker sparing(Command command, const Extremes& extremes, Indices spared) const;
  [[nodiscard]] std::vector<Index> held_by(const Part& part, Indices ids) const;
  void take_residuals(const Part& part, MessageReader& answer);
  void take_candidates(MessageReader& answer, std::vector<Index>& ids);

  const Problem* problem_;
  RemoteRows* rows_;
  ClusterSettings settings_;
  const Team* team_;
  Surveyor surveyor_;
  std::vector<Variable> variables_;
  std::vector<Part> parts_;
  std::vector<Message> requests_;  // by shard
  std::vector<Index> shard_of_;
  std::vector<bool> has_moved_;  // the shards have the rows of those that have
  RowPool offered_;              // the rows that came with the last survey
  std::vector<Index> offered_at_;
  bool reopened_ = false;  // since the last restore()
  double noise_ = 0;
  double backlog_ = 0;
};

}  // namespace pyoptim::smo
