#include "simd/dispatch.hpp"

#include <atomic>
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

const std::string& setting() noexcept {
  static const std::string name = [] {
    const char* value = std::getenv("PYOPTIM_INSTRUCTION_SET");
    return value != nullptr ? value : "";
  }();
  return name;
}

// Read as the library loads, since a solver's thread would race with any setenv.
[[maybe_unused]] const std::string& setting_at_load = setting();

const InstructionSet& named(std::string_view wanted) {
  if (wanted.empty()) return *supported().back();
  std::string names;
  for (const InstructionSet* set : supported()) {
    if (wanted == set->name) return *set;
    names.append(" ").append(set->name);
  }
  refuse("PYOPTIM_INSTRUCTION_SET is '", wanted, "', but this machine has only:", names);
}

std::atomic<const InstructionSet*>& choice() {
  static std::atomic set = &named(setting());
  return set;
}

const InstructionSet& active() { return *choice(); }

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

void force_instruction_set(std::string_view name) { choice() = &named(name); }

}  // namespace simd

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto* set : simd::supported()) names.emplace_back(set->name);
  return names;
}

std::string active_instruction_set() { return simd::active().name; }

}  // namespace pyoptim
