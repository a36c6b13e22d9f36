#include "models/linear/trainer.hpp"

#include "base/errors.hpp"
#include "models/linear/penalties.hpp"
#include "models/linear/prediction.hpp"
#include "models/linear/rounding.hpp"
#include "objective/losses.hpp"
#include "solvers/coordinate/term.hpp"
#include "solvers/newton/factor.hpp"

namespace pyoptim::linear {
namespace {

/// The score of a class that has no weight, whose own optimum is minus infinity.
constexpr double never = -1e30;

double objective_at(const Problem& problem, const Point& x) {
  double value = problem.sum->move_to(x).value;
  for (Index j = 0; j < std::ssize(x); ++j) {
    value += coordinate::Term{problem.l1.empty() ? 0 : problem.l1[j], problem.l2[j]}.value(x[j]);
  }
  return value;
}

/// For a problem that is reached only after time is up.
Outcome give_up(const Problem& problem, Point x) {
  const double value = objective_at(problem, x);
  Point dual = traits_of(problem.loss).smooth ? Point() : problem.sum->dual();
  std::ranges::fill(dual, 0.0);
  return {Status::time_limit, {value, 0, value}, std::move(x), std::move(dual)};
}

/// The problems that one set of rows makes, and their solutions along a path.
class Trainer {
 public:
  Trainer(Shards& shards, const Extent& extent, const LinearOptions& options, bool unpenalised)
      : shards_(&shards),
        extent_(extent),
        options_(&options),
        census_(shards.census()),
        total_(std::reduce(census_.weights.begin(), census_.weights.end())),
        present_(present_classes()),
        coordinates_(shards, options, extent, total_, unpenalised) {}

  [[nodiscard]] Index problems() const { return against_rest() ? std::ssize(present_) : 1; }
  [[nodiscard]] double cycles() const { return 30 * census_.rows * extent_.columns; }

  /// A fit of one problem for each C.
  [[nodiscard]] std::vector<LinearFit> walk(Index index, std::span<const double> Cs,
                                            const LinearModel& start, Venue venue) const {
    const auto sum = shards_->pose(posing(index), *venue.team);
    const ModelShape shape = sum->shape();
    Point x = without_weights(index, shape);
    std::vector<LinearFit> fits;
    venue.first_problem += index;
    for (const double C : Cs) {
      const double scale = mean_weight() * (C < infinity ? C : 1);
      Problem problem = coordinates_.problem(*sum, C < infinity ? 1 / scale : 0);
      problem.scale = scale;
      problem.cold = fits.empty();
      if (problem.cold && !start.weights.empty() && std::ssize(present_) == extent_.classes) {
        // A start from other data may be worse than none.
        Point given = coordinates_.variables_of(start, against_rest() ? index : 0, shape);
        problem.cold = !(objective_at(problem, given) < objective_at(problem, x));
        if (!problem.cold) x = std::move(given);
      }
      problem.band = band_;
      Course course(problem, *options_, venue);
      Outcome outcome = venue.monitor->out_of_time() && index > 0
                            ? give_up(problem, std::move(x))
                            : solve(problem, std::move(x), course);
      const Standing& end = outcome.standing;
      if (outcome.status == Status::rounding_floor && course.vanishing(end) &&
          end.gap > std::max(options_->tolerance, 1e-2) * end.value) {
        refuse_scale(C);
      }
      LinearModel model = coordinates_.model_of(outcome.x, shape);
      allow_for_rounding(problem, model, outcome);
      x = std::move(outcome.x);
      for (double& entry : outcome.dual) entry *= scale;
      fits.push_back({std::move(model),
                      {course.iterations()},
                      std::move(outcome.dual),
                      course.finish(outcome.status, outcome.standing)});
      venue.first_problem += problems();
    }
    return fits;
  }

  /// Joins the fits of all problems, and gives the classes with no weight their place.
  [[nodiscard]] LinearFit join(std::vector<LinearFit> parts) const {
    LinearFit fit = std::move(parts[0]);
    for (const LinearFit& part : std::span(parts).subspan(1)) {
      append(fit.model.weights, part.model.weights);
      append(fit.model.intercepts, part.model.intercepts);
      append(fit.iterations, part.iterations);
      append(fit.dual, part.dual);
      merge_into(fit.summary, part.summary);
    }
    if (std::ssize(present_) < extent_.classes) {
      // Two classes were fitted as one score, which they now share.
      const double share = softmax() ? 0.5 : 1;
      fit.model.weights = spread_out(fit.model.weights, share, 0);
      fit.model.intercepts = spread_out(fit.model.intercepts, share, never);
      fit.dual = spread_out(fit.dual, share, 0);
    }
    return fit;
  }

 private:
  [[nodiscard]] bool softmax() const { return options_->loss.type == LossType::logistic; }
  [[nodiscard]] bool against_rest() const { return present_.size() > 2 && !softmax(); }
  [[nodiscard]] double mean_weight() const { return total_ / census_.rows; }

  [[nodiscard]] std::vector<Index> present_classes() const {
    require(total_ > 0 && std::isfinite(total_), "The weights must have a finite sum above zero.");
    std::vector<Index> present;
    for (Index k = 0; k < extent_.classes; ++k) {
      if (census_.weights[k] > 0) present.push_back(k);
    }
    require(present.size() != 1, "Only one class has rows whose weight is above zero.");
    return present;
  }

  /// Makes the outcome of a loss with kinks true of the model.
  void allow_for_rounding(const Problem& problem, const LinearModel& model,
                          Outcome& outcome) const {
    if (outcome.dual.empty() || problem.sum->local() == nullptr ||
        outcome.standing.gap >= reach_of_rounding(problem, outcome.x, coordinates_.centre())) {
      return;
    }
    outcome.standing = standing_as_returned(problem, outcome, model);
    // Course::finish tells whether that is still within the tolerance.
    if (outcome.status == Status::converged && outcome.standing.gap > 0)
      outcome.status = Status::rounding_floor;
  }

  /// Where the penalty is lost in rounding, the weights could be any that fit.
  [[noreturn]] void refuse_scale(double C) const {
    const Point sums = shards_->deviations(Point(extent_.columns));
    const auto largest = std::max_element(sums.begin() + extent_.columns, sums.end());
    refuse("Column ", name_of(extent_.names, largest - sums.begin() - extent_.columns),
           " is on a scale of ", std::sqrt(*largest / total_), ", where with C=", C,
           " the penalty is lost in the rounding of the losses. Scale the data down, or lower C.");
  }

  /// Wide enough that most rows start where the rounded loss is curved.
  [[nodiscard]] double first_band() const {
    if (options_->loss.type != LossType::epsilon_insensitive) return 2;
    const double centre = coordinates_.centre().empty() ? 0 : census_.targets / total_;
    const double spread = shards_->target_deviation(centre) / total_;
    return spread > 0 ? 2 * spread : 1;
  }

  [[nodiscard]] Posing posing(Index index) const {
    const Index classes = extent_.classes;
    Posing posing{options_->loss,
                  1,
                  Point(classes, -1),
                  Point(std::max<Index>(classes, 1)),
                  options_->fit_intercept,
                  coordinates_.centre(),
                  band_};
    if (classes == 0) posing.class_factors[0] = 1 / mean_weight();
    const bool together = present_.size() > 2 && softmax();
    if (together) posing.outputs = std::ssize(present_);
    for (Index place = 0; place < std::ssize(present_); ++place) {
      const Index k = present_[place];
      const bool positive = place == (against_rest() ? index : 1);
      if (together || positive) posing.class_targets[k] = together ? place : 1;
      const bool weighted = !extent_.class_weights.empty() && (positive || !against_rest());
      posing.class_factors[k] = (weighted ? extent_.class_weights[k] : 1) / mean_weight();
    }
    return posing;
  }

  /// The best model that has only a free intercept, or one near it.
  [[nodiscard]] Point without_weights(Index index, const ModelShape& shape) const {
    Point x(shape.size());
    if (coordinates_.centre().empty()) return x;
    const auto intercepts = std::span(x).last(shape.outputs);
    const auto weight = [&](Index place) { return census_.weights[present_[place]]; };
    if (extent_.classes == 0) {
      intercepts[0] = census_.targets / total_;
    } else if (!softmax()) {
      intercepts[0] = (2 * weight(against_rest() ? index : 1) / total_) - 1;
    } else if (shape.outputs == 1) {
      intercepts[0] = std::log(weight(1)) - std::log(weight(0));
    } else {
      for (Index k = 0; k < shape.outputs; ++k) intercepts[k] = std::log(weight(k));
      newton::remove_common_shift(intercepts, shape.outputs);
    }
    return x;
  }

  /// From a row for each output that was fitted to a row for each class.
  [[nodiscard]] Point spread_out(const Point& fitted, double share, double absent) const {
    const bool shared = present_.size() == 2;
    const Index width = std::ssize(fitted) / (shared ? 1 : std::ssize(present_));
    Point all(extent_.classes * width, absent);
    for (Index place = 0; place < std::ssize(present_); ++place) {
      for (Index j = 0; j < width; ++j) {
        all[(present_[place] * width) + j] =
            shared ? ((2 * place) - 1) * share * fitted[j] : fitted[(place * width) + j];
      }
    }
    return all;
  }

  Shards* shards_;
  Extent extent_;
  const LinearOptions* options_;
  Census census_;
  double total_;
  std::vector<Index> present_;
  Coordinates coordinates_;
  double band_ = first_band();
};

}  // namespace

void check_path(const Extent& extent, const LinearOptions& options, std::span<const double> Cs,
                const LinearModel& start) {
  check_options(options, extent.classes, extent.columns);
  for (const double C : Cs) {
    require(C > 0, "C must be above 0, but it is ", C, ".");
    require(C < infinity || options.loss.type == LossType::logistic, "C must be finite.");
  }
  const Index outputs = outputs_for(extent.classes);
  constexpr double most_weights = 1e9;
  require(static_cast<double>(outputs) * extent.columns <= most_weights, extent.classes,
          " classes and ", extent.columns, " columns make more than ", most_weights, " weights.");
  require(start.weights.empty() || (std::ssize(start.weights) == outputs * extent.columns &&
                                    std::ssize(start.intercepts) == outputs),
          "The model to start from must have ", outputs, " outputs of ", extent.columns,
          " weights.");
  require(
      std::isfinite(dot(start.weights, start.weights) + dot(start.intercepts, start.intercepts)),
      "The model to start from is not finite.");
}

std::vector<LinearFit> walk_path(Shards& shards, const Extent& extent, const LinearOptions& options,
                                 std::span<const double> Cs, const LinearModel& start,
                                 const Venue& venue) {
  check_path(extent, options, Cs, start);
  const Trainer trainer(shards, extent, options, std::ranges::count(Cs, infinity) > 0);
  const Index problems = trainer.problems();
  std::vector<std::vector<LinearFit>> paths(problems);
  if (shards.local() && problems >= venue.team->size() && venue.monitor->allows_side_by_side() &&
      problems > 1) {
    venue.team->for_each(problems, trainer.cycles(), [&](Index index, int) {
      const Team alone = venue.team->alone();
      paths[index] = trainer.walk(index, Cs, start, {&alone, venue.monitor, venue.first_problem});
    });
  } else {
    for (Index index = 0; index < problems; ++index)
      paths[index] = trainer.walk(index, Cs, start, venue);
  }
  std::vector<LinearFit> fits;
  for (Index step = 0; step < std::ssize(Cs); ++step) {
    std::vector<LinearFit> parts;
    parts.reserve(problems);
    for (auto& path : paths) parts.push_back(std::move(path[step]));
    fits.push_back(trainer.join(std::move(parts)));
  }
  return fits;
}

}  // namespace pyoptim::linear
