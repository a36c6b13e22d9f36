// Running statistics of columns.
#pragma once

#include <vector>

namespace pyoptim {

struct Moments {
  double count = 0;
  std::vector<double> means;
  std::vector<double> variances;
};

}  // namespace pyoptim
