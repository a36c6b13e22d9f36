// What the library has found out about this machine.
#pragma once

#include <string>
#include <vector>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// The instruction sets that both this build and this processor have, the best one last.
std::vector<std::string> instruction_sets();

/// The best of them, or the one that the environment variable PYOPTIM_INSTRUCTION_SET named when
/// the library was loaded.
std::string active_instruction_set();

/// The cores this process may use, given its affinity, container quota and OMP_NUM_THREADS.
int available_cores();

/// A sixteenth of the machine's or container's memory.
Index default_cache_bytes();

}  // namespace pyoptim
