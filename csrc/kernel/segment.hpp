#pragma once

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// Consecutive rows of the kernel matrix, such as one class.
struct Segment {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

}  // namespace pyoptim
