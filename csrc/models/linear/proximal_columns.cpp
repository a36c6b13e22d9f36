// Proximal Newton steps that read columns, for sets whose Hessian would cost too much.
//
// With several outputs, each moves as if the others stood still, and the line search settles it.
#include "models/linear/proximal.hpp"
#include "objective/row_losses.hpp"
#include "solvers/coordinate/column_solver.hpp"

namespace pyoptim::linear {

bool ProximalIterate::has_free_intercept() const {
  return sum_->shape().intercept && terms_.back().l1 + terms_.back().l2 == 0;
}

bool ProximalIterate::prefers_columns(Index size) const {
  const ModelShape shape = sum_->shape();
  if (sum_->local() == nullptr) return false;
  if (size > largest_hessian) return true;
  const Workload work = sum_->workload();
  const auto width = static_cast<double>(size);
  const double row =
      std::min(work.block_cycles(width, true), work.pair_cycles(width, shape.columns));
  const double by_hessian = (row * loss_.curved_rows) + (20 * width * width);
  const double sweep = 2 * work.pass_cycles(1) * width / shape.columns;
  // Outputs that move apart need more steps, and the more so the longer they have needed.
  const double sweeps = shape.outputs > 1 ? 40 + (2.0 * habits_->steps_by_columns) : 20;
  return !habits_->columns_are_slow && by_hessian > (sweeps * sweep) + 1e5;
}

Point ProximalIterate::target_by_columns(Indices variables) {
  const Team& team = *setting_.team;
  const ModelShape shape = sum_->shape();
  const Index slots = has_free_intercept() ? shape.columns : shape.slots();
  if (!columns_) {
    columns_ = columns_of(sum_->local()->rows().given(), team);
    if (slots > shape.columns) columns_ = with_ones(std::move(columns_), team);
  }
  std::vector<std::vector<Index>> by_output(shape.outputs);
  for (const Index j : variables) {
    if (j < slots * shape.outputs) by_output[j % shape.outputs].push_back(j);
  }
  Point target = x_;
  std::vector<Index> sweeps(shape.outputs);
  team.for_each(shape.outputs, 10 * sum_->workload().pass_cycles(1), [&](Index k, int) {
    sweeps[k] = move_output(by_output[k], k, target, shape.outputs > 1 ? team.alone() : team);
  });
  habits_->columns_are_slow = std::ranges::max(sweeps) > 60;
  ++habits_->steps_by_columns;
  return target;
}

Index ProximalIterate::move_output(Indices variables, Index output, Point& target,
                                   const Team& team) const {
  RowLosses& local = *sum_->local();
  const ModelShape shape = local.shape();
  const Index rows = local.rows().count();
  const Index size = std::ssize(variables);
  const bool centred = has_free_intercept();
  Point slopes(rows);
  Point row_curvatures(rows);
  local.derivatives_in(output, slopes, row_curvatures);
  const RowWeights weights(row_curvatures, rows);
  if (weights.total == 0) return 0;

  std::vector<Index> set(size);
  std::vector<ColumnFrame> frames(size);
  Point curvatures(size);
  const double cycles = 2 * local.workload().pass_cycles(1) / shape.columns;
  team.for_ranges(size, 1, cycles, [&](Index begin, Index end, int) {
    for (Index a = begin; a < end; ++a) {
      set[a] = variables[a] / shape.outputs;
      frames[a] = columns_->frame(set[a], weights);
      if (!centred) frames[a] = frames[a].uncentred(weights.total);
      curvatures[a] = frames[a].squares;
    }
  });
  newton::require_finite_curvature(curvatures);

  Point moved = gather(x_, variables);
  double intercept_move = 0;
  const auto spent = coordinate::minimise_by_columns(
      {columns_.get(), set, weights, frames, centred},
      terms_of(variables, curvatures, columns_->sparse() ? 0.15 : 0.03), moved, slopes,
      &intercept_move, team, {100, setting_.monitor});
  for (Index a = 0; a < size; ++a) {
    const Index j = variables[a];
    target[j] = moved[a];
    if (!local.centre().empty()) intercept_move += local.centre()[set[a]] * (moved[a] - x_[j]);
  }
  if (centred) target[(shape.columns * shape.outputs) + output] += intercept_move;
  return spent.sweeps;
}

}  // namespace pyoptim::linear
