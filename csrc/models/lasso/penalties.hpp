// Each column's penalty and bounds, in the units of a design's sums.
#pragma once

#include "models/lasso/design.hpp"
#include "pyoptim/lasso.hpp"

namespace pyoptim::lasso {

class Penalties {
 public:
  Penalties(const LassoOptions& options, const Profile& profile)
      : options_(&options), profile_(&profile) {}

  /// Whether every column has the same L1 penalty.
  [[nodiscard]] bool uniform() const {
    return options_->penalty_factors.empty() && !options_->standardize;
  }

  /// The L1 penalty at an alpha of 1.
  [[nodiscard]] double unit_l1(Index j) const {
    return options_->l1_ratio * factor(j) * (options_->standardize ? std::sqrt(variance(j)) : 1);
  }

  /// The value within the bounds that is nearest zero.
  [[nodiscard]] double origin(Index j) const { return std::clamp(0.0, lower(j), upper(j)); }

  /// An infinite alpha holds each penalised weight at its origin.
  [[nodiscard]] coordinate::Term term(Index j, double alpha) const {
    if (alpha == infinity) {
      if (unit_l1(j) > 0) return {0, 0, origin(j), origin(j)};
      alpha = 0;
    }
    const double l2 =
        (1 - options_->l1_ratio) * factor(j) * (options_->standardize ? variance(j) : 1);
    return {alpha * unit_l1(j), alpha * l2, lower(j), upper(j)};
  }

 private:
  [[nodiscard]] double factor(Index j) const {
    const auto& factors = options_->penalty_factors;
    return profile_->weight * (factors.empty() ? 1 : factors[j]);
  }
  [[nodiscard]] double variance(Index j) const {
    return std::max(profile_->frames[j].squares, 0.0) / profile_->weight;
  }
  [[nodiscard]] double lower(Index j) const {
    const double given = options_->lower.empty() ? -infinity : options_->lower[j];
    return options_->positive ? std::max(given, 0.0) : given;
  }
  [[nodiscard]] double upper(Index j) const {
    return options_->upper.empty() ? infinity : options_->upper[j];
  }

  const LassoOptions* options_;
  const Profile* profile_;
};

}  // namespace pyoptim::lasso
