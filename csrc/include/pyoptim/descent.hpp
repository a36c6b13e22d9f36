// Gradient, subgradient, stochastic and coordinate descent, and Newton's method.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "pyoptim/control.hpp"
#include "pyoptim/objective.hpp"

namespace pyoptim {

/// Step t = 0, 1, ... is `scale * rate^t * (1 - t / horizon) / (offset + t)^power`.
struct StepRule {
  double scale = 1;
  double offset = 1;
  double power = 0;
  double rate = 1;
  double horizon = std::numeric_limits<double>::infinity();
};

/// w <- w - step g
struct PlainUpdate {};

/// w <- w - step g + beta (w - the w before)
struct MomentumUpdate {
  double beta = 0.9;
};

/// w <- w - step m / (sqrt(v) + epsilon), where m and v are the running means of g and g^2 with
/// those decays, corrected for their start at zero.
struct AdamUpdate {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

using Update = std::variant<PlainUpdate, MomentumUpdate, AdamUpdate>;

struct Stopping {
  /// The largest KKT violation accepted. Zero spends the whole budget of steps.
  double tolerance = 1e-8;
  Index max_iterations = 100'000;
  /// Keeps every iterate.
  bool record = false;
};

struct DescentOptions {
  /// Without one, the solver finds its own steps.
  std::optional<StepRule> step;
  Update update;
  /// Return the mean of w_1 .. w_N or, with steps of the solver's own, of its last stage.
  bool average = false;
  Stopping stopping;
};

struct Sampling {
  Index batch_size = 1;
  /// Draw rows in shuffled epochs, rather than with replacement.
  bool shuffle = false;
  /// Cancel the noise with the gradient that each row last gave (SAGA).
  bool saga = false;
  std::uint64_t seed = 0;
};

enum class CoordinateOrder : std::uint8_t { cyclic, random, greedy };

struct CoordinateOptions {
  CoordinateOrder order = CoordinateOrder::cyclic;
  std::uint64_t seed = 0;
  /// An iteration moves one coordinate.
  Stopping stopping;
};

struct Solution {
  std::vector<double> x;
  Summary summary;
  /// If recorded, w_0 .. w_N as rows. The history then has an entry for each.
  std::vector<double> path;
};

/// An objective, where to start and where to stay. A start outside the bounds is moved into them.
struct Minimization {
  Objective objective;
  std::span<const double> start;
  Bounds bounds;
  /// If not empty, it holds the current point whenever the callback is called.
  std::span<double> latest = {};  // NOLINT(readability-redundant-member-init): may be left out
};

/// Needs a smooth loss. The L1 penalty and the bounds are met by proximal steps.
Solution gradient_descent(const Minimization& task, const DescentOptions& options,
                          const Control& control = {});

/// Steps along a subgradient, with sign(0) = 0, and projects onto the bounds.
Solution subgradient_descent(const Minimization& task, const DescentOptions& options,
                             const Control& control = {});

/// Needs a LinearObjective. Each step takes the mean gradient of a batch of rows.
Solution stochastic_descent(const Minimization& task, const DescentOptions& options,
                            const Sampling& sampling, const Control& control = {});

/// Minimises exactly along one coordinate at a time. A LinearObjective needs a smooth loss.
Solution coordinate_descent(const Minimization& task, const CoordinateOptions& options,
                            const Control& control = {});

/// Needs a smooth loss. A function's Hessian comes from differences of its gradients. The L1
/// penalty and the bounds are met by proximal Newton steps.
Solution newton_descent(const Minimization& task, const Stopping& stopping,
                        const Control& control = {});

/// The objective's value at x. Fills `gradient`, unless it is empty, with sign(0) = 0.
double evaluate(const Objective& objective, std::span<const double> x, std::span<double> gradient,
                const Control& control = {});

}  // namespace pyoptim
