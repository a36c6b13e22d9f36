// Picks an instruction set.
#include <cstdlib>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/errors.hpp"
#include "pyoptim/config.hpp"
#include "simd/routines.hpp"

namespace pyoptim {
namespace simd {

extern const InstructionSet baseline;
#ifdef PYOPTIM_X86_TARGETS
extern const InstructionSet avx2;
extern const InstructionSet avx512;
#endif

namespace {

std::vector<const InstructionSet*> detect() {
  std::vector<const InstructionSet*> found{&baseline};
#ifdef PYOPTIM_X86_TARGETS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return found;
  found.push_back(&avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    found.push_back(&avx512);
  }
#endif
  return found;
}

const std::vector<const InstructionSet*>& supported() {
  static const auto sets = detect();
  return sets;
}

const InstructionSet& active() {
  const char* wanted = std::getenv("PYOPTIM_INSTRUCTION_SET");
  if (wanted == nullptr || *wanted == '\0') return *supported().back();
  std::string names;
  for (const InstructionSet* set : supported()) {
    if (std::string_view(wanted) == set->name) return *set;
    names.append(" ").append(set->name);
  }
  refuse("PYOPTIM_INSTRUCTION_SET is '", wanted, "', but this machine has only:", names);
}

}  // namespace

template <class T>
const Routines<T>& routines() {
  if constexpr (std::is_same_v<T, float>) {
    return active().for_float;
  } else {
    return active().for_double;
  }
}

template const Routines<float>& routines();
template const Routines<double>& routines();

}  // namespace simd

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto* set : simd::supported()) names.emplace_back(set->name);
  return names;
}

std::string active_instruction_set() { return simd::active().name; }

}  // namespace pyoptim
