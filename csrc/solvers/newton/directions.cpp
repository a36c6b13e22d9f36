#include "solvers/newton/directions.hpp"

#include <cstdio>
#include <cstdlib>

namespace pyoptim::newton {
namespace {

double knob(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value ? std::atof(value) : otherwise;
}

constexpr Index most_pairs = 16;
/// A factor that costs up to this many passes is made from the start.
constexpr double first_allowance = 20;

}  // namespace

Directions::Plan Directions::plan(const LossSum& sum, Index blocks, double curved_rows) const {
  curved_rows = std::max(curved_rows, 1.0);
  const ModelShape shape = sum.shape();
  const Workload work = sum.workload();
  const auto size = static_cast<double>(shape.size() / blocks);  // NOLINT(*-integer-division)
  if (blocks * size * size > most_entries) return {blocks, {}, infinity};
  const double pass = (2 * work.pass_cycles(shape.outputs)) + (30 * work.rows * shape.outputs) +
                      (8 * blocks * size * size / 10) + 1e4;
  const double exact_row =
      std::min(work.block_cycles(size, false), work.pair_cycles(size, shape.columns));
  const bool single = single_precision_ && work.block_cycles(size, true) < exact_row &&
                      blocks * exact_row * curved_rows > pass + 1e5;
  const double row = single ? work.block_cycles(size, true) : exact_row;
  const double rows = std::min(
      curved_rows, std::max(rows_per_variable_ * size, knob("AFFORD", 1) * pass / (blocks * row)));
  const double share = rows > 0.7 * curved_rows ? 1 : rows / curved_rows;
  const double factor = (size * size * size / 50) + (6 * size * size);
  return {blocks, {share, single}, blocks * ((share * curved_rows * row) + factor) / pass};
}

double Directions::factor_cost(const LossSum& sum, double curved_rows) {
  return Directions({}, {}).plan(sum, 1, curved_rows).passes;
}

void Directions::refresh(LossSum& sum, const Plan& plan) {
  factors_.clear();
  pairs_.clear();
  for (Index block = 0; block < plan.blocks; ++block) {
    std::vector<Index> variables;
    for (Index v = block; v < sum.shape().size(); v += plan.blocks) variables.push_back(v);
    factors_.emplace_back(sum, ridge_, std::move(variables), plan.effort, *setting_.team);
  }
  if (knob("TRACE", 0))
    std::printf("   refresh blocks %ld share %.3f single %d cost %.1f\n", plan.blocks,
                plan.effort.share, plan.effort.single_precision, plan.passes);
  passes_at_refresh_ = passes_;
  rows_per_variable_ *= knob("GROW", 1.4);
}

void Directions::precondition(Point& vector) const {
  for (const BlockFactor& factor : factors_) factor.solve(vector);
  remove_common_shift(vector, outputs_);
}

Point Directions::quasi_newton(const Point& gradient) const {
  Point direction(gradient.size());
  add_scaled(-1, gradient, direction);
  Point amounts(pairs_.size());
  for (Index k = std::ssize(pairs_) - 1; k >= 0; --k) {
    amounts[k] = dot(pairs_[k].step, direction) / pairs_[k].product;
    add_scaled(-amounts[k], pairs_[k].change, direction);
  }
  precondition(direction);
  for (Index k = 0; k < std::ssize(pairs_); ++k) {
    const auto& [step, change, product] = pairs_[k];
    add_scaled(amounts[k] - (dot(change, direction) / product), step, direction);
  }
  return direction;
}

double Directions::excess(const Point& gradient) {
  if (!factors_.empty()) {
    proposal_ = quasi_newton(gradient);
    return excess_ = -dot(gradient, proposal_) / 2;
  }
  return excess_ =
             underestimate_ < infinity ? underestimate_ * diagonal_excess(gradient) : infinity;
}

double Directions::diagonal_excess(const Point& gradient) const {
  const auto term = [](double slope, double inverse) { return slope * inverse * slope; };
  return std::transform_reduce(gradient.begin(), gradient.end(), diagonal_.inverse.begin(), 0.0,
                               std::plus(), term) /
         2;
}

Point Directions::conjugate(LossSum& sum, const Point& gradient) {
  constexpr double diagonal_lifetime = 15;
  if (underestimate_ == infinity || restless_ || passes_ > passes_at_refresh_ + diagonal_lifetime) {
    diagonal_ = Diagonal(sum, ridge_);
    passes_at_refresh_ = passes_;
  }
  const double progress = excess_ < first_excess_ ? excess_ / first_excess_ : 1;
  const double accuracy =
      std::clamp(std::pow(progress, knob("POW", 0.25)), knob("ETAMIN", 0.05), knob("ETA", 0.3));
  const auto most = static_cast<Index>(std::max(passes_, 50.0));
  auto [direction, products] =
      conjugate_gradients(sum, diagonal_, gradient, accuracy, most, setting_);
  if (knob("TRACE", 0)) std::printf("   cg %ld\n", products);
  passes_ += products;
  excess_ = -dot(gradient, direction) / 2;
  first_excess_ = std::max(first_excess_, excess_);
  underestimate_ = excess_ > 0 ? std::max(excess_ / diagonal_excess(gradient), 1.0) : 1;
  return std::move(direction);
}

Point Directions::next(LossSum& sum, const Point& gradient, double curved_rows) {
  outputs_ = sum.shape().outputs;
  passes_ += 1;
  Plan chosen = plan(sum, 1, curved_rows);
  const double allowance = knob("ALLOW", first_allowance) + passes_;
  if (outputs_ > 1 && chosen.passes > knob("WHOLE", 4) + (passes_ * knob("WHOLE2", 0.5))) {
    chosen = plan(sum, outputs_, curved_rows);
  }
  const bool slow = !(excess_ > 0 && excess_ < knob("SLOW", 0.05) * previous_excess_);
  const double waited = passes_ - passes_at_refresh_;
  const bool stale = restless_ || (slow && waited >= knob("WAIT", 0.6) * chosen.passes);
  if (factors_.empty() ? chosen.passes <= allowance : stale && chosen.passes < infinity) {
    refresh(sum, chosen);
    excess(gradient);
  }
  Point direction = factors_.empty() ? conjugate(sum, gradient) : std::move(proposal_);
  double damping = 0;
  for (const BlockFactor& factor : factors_) damping += factor.damping(direction);
  if (damping > 0.1 * excess_) single_precision_ = false;
  previous_excess_ = excess_;
  return direction;
}

void Directions::learn(Point step, Point change) {
  const double product = dot(step, change);
  if (factors_.empty() || !(product > 0 && std::isfinite(product))) return;
  if (std::ssize(pairs_) == knob("PAIRS", most_pairs)) pairs_.pop_front();
  pairs_.push_back({std::move(step), std::move(change), product});
}

void Directions::forget() {
  factors_.clear();
  pairs_.clear();
  underestimate_ = previous_excess_ = infinity;
  first_excess_ = 0;
}

void Directions::insist() {
  forget();
  rows_per_variable_ = infinity;
  single_precision_ = false;
}

}  // namespace pyoptim::newton
