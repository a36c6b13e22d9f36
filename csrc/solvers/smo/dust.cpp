#include "solvers/smo/dust.hpp"

namespace pyoptim::smo {
namespace {

// A variable in the midst of a tiny box is truly free.
constexpr double edge_share = 1e-3;

/// How far each side's sum may be off: by its rounding at the start, and a random walk since.
std::array<double, 2> drifts(const Problem& problem, std::span<const Variable> variables,
                             Index steps) {
  std::array<double, 2> masses{};
  std::array<double, 2> largest{};
  const double* start = problem.start.data();
  for (const Variable& v : variables) {
    const int side = problem.geometry.up_side(v);
    const double size = std::max(std::abs(v.value), std::abs(*start++));
    masses[side] += size;
    largest[side] = std::max(largest[side], size);
  }
  const double walk = 16 * unit_roundoff<double> * std::sqrt(static_cast<double>(steps));
  return {(start_accuracy * masses[0]) + (walk * largest[0]),
          (start_accuracy * masses[1]) + (walk * largest[1])};
}

}  // namespace

std::vector<Speck> find_dust(const Problem& problem, std::span<const Variable> variables,
                             Index steps, double most) {
  const Geometry& geometry = problem.geometry;
  std::array<double, 2> allowances = drifts(problem, variables, steps);
  std::vector<Speck> dust;
  for (Index id = 0; id < std::ssize(variables); ++id) {
    const Variable& v = variables[id];
    if (!geometry.is_free(v)) continue;
    const double below = geometry.down_limit(v);
    const double above = geometry.up_limit(v);
    const double limit = v.value - below < above - v.value ? below : above;
    const double distance = std::abs(limit - v.value);
    double& allowance = allowances[geometry.up_side(v)];
    if (distance > std::min({allowance, most, edge_share * (above - below)})) continue;
    allowance -= distance;
    most -= distance;
    dust.push_back({id, limit});
  }
  return dust;
}

}  // namespace pyoptim::smo
