// Picks an instruction set.
#pragma once

#include <string_view>

namespace pyoptim::simd {

/// For tests, which run every set in one process. No other call may be under way.
void force_instruction_set(std::string_view name);

}  // namespace pyoptim::simd
