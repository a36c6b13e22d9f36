// The cores and memory that this process may use.
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "base/arithmetic.hpp"
#include "pyoptim/config.hpp"

namespace pyoptim {
namespace {

/// The number that a file starts with, divided by the next if there is one. Infinite for "max",
/// a negative number or no file.
double read_limit(const std::string& path) {
  std::ifstream file(path);
  double amount = 0;
  double period = 0;
  if (!(file >> amount) || amount <= 0) return infinity;
  return file >> period ? amount / period : amount;
}

/// The tightest limit of that name in this process's control group and those above it.
double unified_limit(const std::string& name) {
  std::ifstream groups("/proc/self/cgroup");
  std::string group;
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) group = line.substr(3);
  }
  double limit = infinity;
  for (std::string folder = "/sys/fs/cgroup" + group; folder.starts_with("/sys/fs/cgroup");
       folder.resize(folder.rfind('/'))) {
    limit = std::min(limit, read_limit(std::string(folder).append("/").append(name)));
  }
  return limit;
}

double core_quota() {
  const double quota = read_limit("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  if (std::isinf(quota)) return unified_limit("cpu.max");
  return quota / read_limit("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
}

double memory_bytes() {
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::min({installed, unified_limit("memory.max"),
                   read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
}

double cores_in_affinity() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

int available_cores() {
  static const double quota = std::ceil(core_quota());  // reading files would dominate a tiny fit
  double cores = std::min(cores_in_affinity(), quota);
  if (const char* setting = std::getenv("OMP_NUM_THREADS")) {
    const auto wanted = static_cast<double>(std::strtol(setting, nullptr, 10));
    if (wanted >= 1) cores = std::min(cores, wanted);
  }
  return static_cast<int>(std::max(cores, 1.0));
}

Index default_cache_bytes() {
  static const auto bytes = static_cast<Index>(memory_bytes() / 16);
  return bytes;
}

}  // namespace pyoptim
