// Where a solver computes.
#pragma once

#include <cstdint>
#include <string>

namespace pyoptim {

/// With `cuda`, a call throws std::runtime_error if there is a cuda_obstacle(), and std::bad_alloc
/// if the card's memory runs out.
enum class Device : std::uint8_t { cpu, cuda };

/// What is missing for Device::cuda, as a sentence. Empty if nothing is.
std::string cuda_obstacle();

}  // namespace pyoptim
