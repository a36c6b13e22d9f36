// The estimators of the C ABI, which have the names, settings and defaults of the Python ones.
#pragma once

#include <string_view>

#include "pyoptim/c_api.h"
#include "pyoptim/train.hpp"

namespace pyoptim::capi {

Trained train(std::string_view estimator, const Dataset& data, const pyoptim_options* options);

}  // namespace pyoptim::capi
