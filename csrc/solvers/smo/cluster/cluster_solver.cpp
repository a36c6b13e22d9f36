#include "solvers/smo/cluster/cluster_solver.hpp"

#include <algorithm>

#include "kernel/rounding.hpp"
#include "solvers/smo/cluster/cluster_store.hpp"

namespace pyoptim::smo {
namespace {

template <class T>
std::unique_ptr<GradientStore<T>> store(const Problem& problem, RemoteRows& rows,
                                        const Session& session) {
  const ClusterSettings settings{session.options->cache_bytes, session.monitor->has_deadline()};
  return std::make_unique<ClusterStore<T>>(problem, rows, settings, *session.team);
}

}  // namespace

ClusterSolver::ClusterSolver(RemoteRows& rows, const Team& team) : rows_(&rows) {
  Message command;
  rows.plan().write(command.put(Command::measure));
  bool within = std::ssize(rows.order()) >= float32_rows;
  bool suits = false;
  rows.ask_about(index_range(0, std::ssize(rows.order())), command,
                 [&](Indices, MessageReader& answer) {
                   const auto check = answer.get<RowCheck>();
                   if (check.overflowing_row >= 0) refuse_overflow(check.overflowing_row);
                   within = within && check.within_float32;
                   suits = suits || check.suits_float32;
                 });
  has_float32_ = within && suits;

  const RowPool& sample = rows.plan().sample;
  PreparedRows<double> prepared(rows.layout(), simd::routines<double>());
  prepared.assign(sample.view(), index_range(0, sample.size()), team);
  std::vector<RowRounding> rounding;
  measure_rows(prepared, sample.size(), rows.layout().function(), rounding);
  require(!rounding.empty(), "The sample of X has no row that takes part in the fit.");
  typical_value_ = typical_kernel_value(rounding);
}

std::vector<double> ClusterSolver::estimate(Indices rows, Indices columns,
                                            std::span<const double> values, const Team& team) {
  // With targets of zero and the values negated, the residuals are the sums.
  const std::vector<double> zeros(rows.size());
  Problem problem{{rows.begin(), rows.end()}, zeros, zeros, zeros, zeros, {}};
  for (std::size_t j = 0; j < columns.size(); ++j) {
    problem.start[std::ranges::lower_bound(rows, columns[j]) - rows.begin()] = -values[j];
  }
  const ClusterSettings uncached{0, false};
  return has_float32_ ? ClusterStore<float>(problem, *rows_, uncached, team).state().residuals
                      : ClusterStore<double>(problem, *rows_, uncached, team).state().residuals;
}

double ClusterSolver::intercept_shift(Index row) const {
  if (rows_->plan().kernel.type != KernelType::linear) return 0;
  const Index place = rows_->place(row);
  return -centre_products(rows_->kept(), {&place, 1}, rows_->layout()).front();
}

std::unique_ptr<GradientStore<float>> ClusterSolver::float_store(const Problem& problem,
                                                                 const Session& session) {
  return store<float>(problem, *rows_, session);
}

std::unique_ptr<GradientStore<double>> ClusterSolver::double_store(const Problem& problem,
                                                                   const Session& session) {
  return store<double>(problem, *rows_, session);
}

}  // namespace pyoptim::smo
