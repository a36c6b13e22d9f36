#include "base/errors.hpp"
#include "models/lasso/fit.hpp"

namespace pyoptim {
namespace lasso {
namespace {

/// The position of the chosen alpha, among those of all the ratios.
Index choose(std::span<const double> errors, Index folds, Index alphas, bool one_standard_error) {
  std::vector<double> means(errors.size() / folds);
  for (Index k = 0; k < std::ssize(errors); ++k) means[k / folds] += errors[k] / folds;
  const Index best = std::ranges::min_element(means) - means.begin();
  if (!one_standard_error || folds < 2) return best;
  double squares = 0;
  for (const double error : errors.subspan(best * folds, folds)) {
    squares += (error - means[best]) * (error - means[best]);
  }
  const double accepted = means[best] + std::sqrt(squares / (folds - 1) / folds);
  Index chosen = best / alphas * alphas;
  while (means[chosen] > accepted) ++chosen;
  return chosen;
}

std::vector<double> weights_at(const LassoPath& path, Index position, Index features) {
  std::vector<double> weights(features);
  for (Index k = path.offsets[position]; k < path.offsets[position + 1]; ++k) {
    weights[path.columns[k]] = path.weights[k];
  }
  return weights;
}

}  // namespace

LassoSearch search(const Folds& folds, const LassoPlan& plan, const LassoOptions& options,
                   const Control& control, const Team& team) {
  Monitor monitor(control);
  Control shorter = control;
  shorter.max_seconds *= 1 - refit_share;
  Monitor fold_monitor(shorter);

  const std::unique_ptr<Design> whole = folds.whole(team);
  std::vector<LassoOptions> settings(std::max<std::size_t>(plan.l1_ratios.size(), 1), options);
  LassoSearch found;
  for (Index k = 0; k < std::ssize(settings); ++k) {
    if (!plan.l1_ratios.empty()) settings[k].l1_ratio = plan.l1_ratios[k];
    require(settings[k].l1_ratio >= 0 && settings[k].l1_ratio <= 1,
            "l1_ratio must be from 0 to 1.");
    const std::vector<double> alphas =
        alphas_of(plan.grid, *whole, {&settings[k], &team, &monitor});
    found.alphas.insert(found.alphas.end(), alphas.begin(), alphas.end());
  }

  const Index count = size_of(plan.grid);
  // Each ratio has a path for each fold, and then one on all rows.
  const Index paths = std::ssize(settings) * (folds.count() + 1);
  found.errors.resize(found.alphas.size() * folds.count());
  std::vector<LassoPath> walked(paths);
  const auto walk_path = [&](Index path, const Team& inner) {
    const Index ratio = path / (folds.count() + 1);
    const Index number = path % (folds.count() + 1);
    const Run run{&settings[ratio], &inner, &fold_monitor};
    const auto alphas = std::span(found.alphas).subspan(ratio * count, count);
    if (number == folds.count()) {
      walked[path] = fit_path(*folds.whole(inner), {alphas}, {}, path * count, run);
    } else {
      const Fold fold = folds.fold(number, inner);
      Solver solver(*fold.design, 0, {}, run);
      double* errors = &found.errors[(ratio * count * folds.count()) + number];
      walk(solver, alphas, path * count, walked[path].report,
           [&](Index k) { errors[k * folds.count()] = fold.error_of(solver.model()); });
    }
    walked[path].report.summary.history = {};
  };
  // Paths that would leave most threads idle at the end get the whole team, one after another.
  Index side_by_side = monitor.allows_side_by_side() ? paths : 0;
  if (side_by_side > team.size() && 2 * (side_by_side % team.size()) <= team.size()) {
    side_by_side -= side_by_side % team.size();
  }
  const double cycles = 1e3 * paths * count * std::min<Index>(whole->profile().features(), 100);
  team.for_each(side_by_side, cycles, [&](Index path, int) { walk_path(path, team.alone()); });
  for (Index path = side_by_side; path < paths; ++path) walk_path(path, team);
  for (const LassoPath& path : walked) merge_into(found.summary, path.report.summary);

  const Index chosen = choose(found.errors, folds.count(), count, plan.one_standard_error);
  LassoOptions& best = settings[chosen / count];
  found.alpha = best.alpha = found.alphas[chosen];
  found.l1_ratio = best.l1_ratio;
  found.path = std::move(walked[(((chosen / count) + 1) * (folds.count() + 1)) - 1]);
  const std::vector<double> start =
      weights_at(found.path, chosen % count, whole->profile().features());
  found.fit = fit_targets(*whole, 1, start, paths * count, {&best, &team, &monitor});
  return found;
}

}  // namespace lasso

LassoSearch search_lasso(const LassoData& data, const LassoOptions& options, const LassoPlan& plan,
                         const Control& control) {
  require(std::ssize(data.targets) == data.matrix.rows(), "A search takes one target.");
  const Team team(control);
  const lasso::Sample sample(data, options, lasso::size_of(plan.grid), &plan, team);
  return lasso::search(sample, plan, options, control, team);
}

}  // namespace pyoptim
