#include "models/lasso/checks.hpp"

#include "base/errors.hpp"

namespace pyoptim::lasso {

void check_options(const LassoOptions& options, Index features) {
  require(options.l1_ratio >= 0 && options.l1_ratio <= 1, "l1_ratio must be from 0 to 1.");
  require(options.tolerance >= 0 && options.max_iterations >= 0,
          "The tolerance and the iteration limit must not be negative.");
  const auto& factors = options.penalty_factors;
  require(factors.empty() || std::ssize(factors) == features, "There are ", factors.size(),
          " penalty factors for ", features, " columns.");
  require(std::ranges::all_of(factors, [](double f) { return f >= 0 && f < infinity; }),
          "The penalty factors must be finite and not negative.");
  require(options.lower.size() == options.upper.size() &&
              (options.lower.empty() || std::ssize(options.lower) == features),
          "Expected no bounds, or a lower and an upper one for each column.");
  for (Index j = 0; j < std::ssize(options.lower); ++j) {
    const double lower = options.positive ? std::max(options.lower[j], 0.0) : options.lower[j];
    require(lower <= options.upper[j] && lower < infinity && options.upper[j] > -infinity,
            "The bounds of column ", j, options.positive ? ", with positive=True," : "",
            " leave its weight no value.");
  }
}

void check_data(const LassoData& data) {
  const Index rows = data.matrix.rows();
  require(rows > 0 && data.matrix.columns() > 0, "X needs at least one row and one column.");
  require(data.matrix.columns() <= std::numeric_limits<std::int32_t>::max(),
          "X has too many columns.");
  require(!data.targets.empty() && std::ssize(data.targets) % rows == 0, "There are ",
          data.targets.size(), " target values for ", rows, " rows.");
  double largest = 0;
  for (const double value : data.targets) {
    if (!(std::abs(value) <= largest)) largest = std::isnan(value) ? infinity : std::abs(value);
  }
  require(largest < infinity, "Input y contains NaN or infinity.");
  require(largest == 0 || (largest > 1e-140 && largest < 1e140),
          "The values of y are too large or too small to square. Scale them.");
}

void check_profile(const Profile& profile, const LassoOptions& options) {
  for (Index j = 0; j < profile.features(); ++j) {
    const ColumnFrame& frame = profile.frames[j];
    const double squares = profile.seen(frame).squares;
    if (!(squares < 1e300)) {
      refuse("Column ", j, " of X contains NaN, infinity or values too large to square.");
    }
    if (squares > 1e-280 || frame.mean() == 0 || std::abs(frame.mean()) > 1e-140) continue;
    // An L1 penalty on the weight itself rightly leaves so small a column at zero.
    const auto& factors = options.penalty_factors;
    const double l1 = options.alpha * options.l1_ratio * (factors.empty() ? 1 : factors[j]);
    require(l1 > 0 && !options.standardize, "The values of column ", j,
            " of X are too small to square. Scale them.");
  }
}

}  // namespace pyoptim::lasso
