#include "solvers/newton/directions.hpp"

namespace pyoptim::newton {
namespace {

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
                      (0.8 * blocks * size * size) + 1e4;
  const double exact_row =
      std::min(work.block_cycles(size, false), work.pair_cycles(size, shape.columns));
  const bool single = single_precision_ && work.block_cycles(size, true) < exact_row &&
                      blocks * exact_row * curved_rows > pass + 1e5;
  // A block for several outputs also makes each output's own part apart.
  const double row =
      (single ? work.block_cycles(size, true) : exact_row) * (blocks < shape.outputs ? 1.5 : 1);
  // A sample of m rows leaves about size / m of the excess after a step.
  const double rows =
      std::min(curved_rows, care_ * std::clamp(2 * pass / (blocks * row), 4 * size, 100 * size));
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
  passes_at_refresh_ = passes_;
  care_ *= 1.4;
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
  const double accuracy = std::clamp(std::pow(progress, 0.25), 0.05, 0.3);
  const auto most = static_cast<Index>(std::max(passes_, 50.0));
  auto [direction, products] =
      conjugate_gradients(sum, diagonal_, gradient, accuracy, most, setting_);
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
  const double allowance = first_allowance + passes_;
  // A factor for each output does nearly as well as one for all, unless it has proved slow.
  if (outputs_ > 1 && chosen.passes > 4 + (passes_ * 0.5)) {
    chosen = plan(sum, outputs_, curved_rows);
  }
  const bool fast = excess_ > 0 && excess_ < 0.05 * previous_excess_;
  const double waited = passes_ - passes_at_refresh_;
  const bool stale = restless_ || (!fast && waited >= patience_ * chosen.passes);
  if (factors_.empty() ? chosen.passes <= allowance : stale && chosen.passes < infinity) {
    const double believed = factors_.empty() ? infinity : excess_;
    refresh(sum, chosen);
    // A new factor that agrees with the old one shows that age was not what made steps slow.
    const double surprise = std::abs(std::log(excess(gradient) / believed));
    patience_ = surprise < 0.5 ? patience_ * 3 : least_patience;
  }
  Point direction = factors_.empty() ? conjugate(sum, gradient) : std::move(proposal_);
  double damping = 0;
  for (const BlockFactor& factor : factors_) damping += factor.damping(direction);
  if (damping > 0.1 * excess_) single_precision_ = false;
  previous_excess_ = excess_;
  return direction;
}

void Directions::learn(Point step, Point change, double length) {
  // A sample that has missed the rows of a rare column makes steps too long.
  if (length < 0.6) care_ *= 3;
  const double product = dot(step, change);
  if (factors_.empty() || product <= 0 || !std::isfinite(product)) return;
  if (std::ssize(pairs_) == most_pairs) pairs_.pop_front();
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
  care_ = infinity;
  single_precision_ = false;
}

}  // namespace pyoptim::newton
