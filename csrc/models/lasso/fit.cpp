#include "models/lasso/fit.hpp"

#include "base/errors.hpp"

namespace pyoptim {
namespace lasso {
namespace {

void check_alpha(double alpha) {
  require(alpha >= 0 && alpha < infinity, "alpha must be finite and not negative, not ", alpha,
          ".");
}

void check_start(std::span<const double> start, Index size) {
  require(start.empty() || std::ssize(start) == size, "There are ", start.size(),
          " weights to start from, but the model has ", size, ".");
  require(std::ranges::all_of(start, [](double weight) { return std::isfinite(weight); }),
          "The weights to start from contain NaN or infinity.");
}

}  // namespace

LassoFit fit_targets(Design& design, Index targets, std::span<const double> start,
                     Index first_problem, const Run& run) {
  const Index features = design.profile().features();
  const double alpha = run.options->alpha;
  check_alpha(alpha);
  check_start(start, targets * features);
  LassoFit fit;
  fit.model.weights.resize(targets * features);
  for (Index target = 0; target < targets; ++target) {
    Solver solver(design, target,
                  start.empty() ? start : start.subspan(target * features, features), run);
    solver.solve(alpha, alpha, first_problem + target, fit.report);
    const SparseModel model = solver.model();
    for (Index k = 0; k < std::ssize(model.columns); ++k) {
      fit.model.weights[(target * features) + model.columns[k]] = model.weights[k];
    }
    fit.model.intercepts.push_back(model.intercept);
  }
  return fit;
}

std::vector<double> alphas_of(const AlphaGrid& grid, Design& design, const Run& run) {
  std::vector<double> alphas(grid.alphas.begin(), grid.alphas.end());
  if (!alphas.empty()) {
    std::ranges::for_each(alphas, check_alpha);
    std::ranges::sort(alphas, std::greater());
    return alphas;
  }
  require(grid.count > 0 && grid.ratio > 0 && grid.ratio < infinity,
          "A grid of alphas needs a count and a ratio above zero.");
  require(run.options->l1_ratio > 0,
          "Under l1_ratio=0 no alpha makes every weight zero, so there is no automatic grid. "
          "Pass alphas.");
  const Control silent;
  Monitor unwatched(silent);
  const double top = Solver(design, 0, {}, {run.options, run.team, &unwatched}).largest_alpha();
  // Where no weight would ever move, any alpha will do. This one is scikit-learn's.
  alphas.assign(grid.count, 1e-15);
  for (Index k = 0; top > 0 && k < grid.count; ++k) {
    alphas[k] = top * std::pow(grid.ratio, k / std::max(grid.count - 1.0, 1.0));
  }
  std::ranges::sort(alphas, std::greater());
  return alphas;
}

LassoPath fit_path(Design& design, const AlphaGrid& grid, std::span<const double> start,
                   Index first_problem, const Run& run) {
  check_start(start, design.profile().features());
  LassoPath path;
  path.alphas = alphas_of(grid, design, run);
  Solver solver(design, 0, start, run);
  // With the unpenalised weights fitted first, the others stay exactly zero at the largest alpha.
  const auto& factors = run.options->penalty_factors;
  if (start.empty() && std::ranges::find(factors, 0) != factors.end()) solver.largest_alpha();
  walk(solver, path.alphas, first_problem, path.report, [&](Index) {
    const SparseModel model = solver.model();
    path.columns.insert(path.columns.end(), model.columns.begin(), model.columns.end());
    path.weights.insert(path.weights.end(), model.weights.begin(), model.weights.end());
    path.offsets.push_back(std::ssize(path.columns));
    path.intercepts.push_back(model.intercept);
  });
  return path;
}

}  // namespace lasso

LassoFit fit_lasso(const LassoData& data, const LassoOptions& options, const Control& control,
                   std::span<const double> start) {
  const Team team(control);
  Monitor monitor(control);
  const Index targets = std::ssize(data.targets) / std::max<Index>(data.matrix.rows(), 1);
  const lasso::Sample sample(data, options, (4 * targets) - 3, nullptr, team);
  return lasso::fit_targets(*sample.whole(team), targets, start, 0, {&options, &team, &monitor});
}

LassoPath fit_lasso_path(const LassoData& data, const LassoOptions& options, const AlphaGrid& grid,
                         const Control& control, std::span<const double> start) {
  require(std::ssize(data.targets) == data.matrix.rows(), "A path takes one target.");
  const Team team(control);
  Monitor monitor(control);
  const lasso::Sample sample(data, options, lasso::size_of(grid), nullptr, team);
  return lasso::fit_path(*sample.whole(team), grid, start, 0, {&options, &team, &monitor});
}

}  // namespace pyoptim
