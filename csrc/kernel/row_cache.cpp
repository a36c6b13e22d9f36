#include "kernel/row_cache.hpp"

#include <algorithm>
#include <new>

#include "pyoptim/config.hpp"

namespace pyoptim {

CacheMemory::CacheMemory(Index budget_bytes, Index longest_row_bytes)
    : slab_bytes_(8 * longest_row_bytes),
      slab_limit_((budget_bytes < 0 ? default_cache_bytes() : budget_bytes) / slab_bytes_) {}

std::byte* CacheMemory::take(double share) {
  const std::scoped_lock lock(mutex_);
  const Index in_use = slabs_made_ - std::ssize(free_);
  if (static_cast<double>(in_use + 1) > share * static_cast<double>(slab_limit_)) return nullptr;
  if (free_.empty()) grow();
  if (free_.empty()) return nullptr;
  std::byte* slab = free_.back();
  free_.pop_back();
  return slab;
}

void CacheMemory::grow() {
  constexpr Index smallest_arena = Index{8} << 20U;
  const Index wanted = std::max({Index{1}, smallest_arena / slab_bytes_, slabs_made_ / 4});
  const Index slabs = std::min(wanted, slab_limit_ - slabs_made_);
  try {
    // Under a cap on address space the rest of the fit needs room too. This is never touched.
    const RawMemory headroom(8 * std::max(smallest_arena, slab_bytes_));
    free_.reserve(slabs_made_ + slabs);  // so that giving back cannot fail
    arenas_.emplace_back(slabs * slab_bytes_);
  } catch (const std::bad_alloc&) {
    slab_limit_ = slabs_made_;
    return;
  }
  auto* start = static_cast<std::byte*>(arenas_.back().start());
  for (Index slab = slabs - 1; slab >= 0; --slab) free_.push_back(start + (slab * slab_bytes_));
  slabs_made_ += slabs;
}

void CacheMemory::give_back(const std::vector<std::byte*>& slabs) {
  const std::scoped_lock lock(mutex_);
  free_.insert(free_.end(), slabs.begin(), slabs.end());
}

}  // namespace pyoptim
