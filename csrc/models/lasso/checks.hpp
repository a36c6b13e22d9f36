// What the Lasso refuses, whether its rows are here or elsewhere.
#pragma once

#include "models/lasso/design.hpp"
#include "pyoptim/lasso.hpp"

namespace pyoptim::lasso {

/// It reads no value of the matrix.
void check_data(const LassoData& data);
void check_options(const LassoOptions& options, Index features);
/// Refuses columns too large or too small to square.
void check_profile(const Profile& profile, const LassoOptions& options);

}  // namespace pyoptim::lasso
