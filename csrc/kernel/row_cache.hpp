// Memory for kernel rows, within a budget. It knows nothing of kernels.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/buffer.hpp"

namespace pyoptim {

/// Hands out equal slabs, and takes memory from the system only as they are needed.
class CacheMemory {
 public:
  /// A negative budget stands for default_cache_bytes().
  CacheMemory(Index budget_bytes, Index longest_row_bytes);

  [[nodiscard]] Index slab_bytes() const { return slab_bytes_; }
  [[nodiscard]] Index budget_bytes() const { return slab_limit_ * slab_bytes_; }

  /// Null once `share` of the budget is in use, or the system has no more.
  std::byte* take(double share);
  void give_back(const std::vector<std::byte*>& slabs);

 private:
  void grow();

  std::mutex mutex_;
  Index slab_bytes_;
  Index slab_limit_;
  Index slabs_made_ = 0;
  std::vector<RawMemory> arenas_;
  std::vector<std::byte*> free_;
};

/// Rows of one length, each stored at most once and never evicted, so reading takes no lock.
/// SMO sweeps its support vectors in turn, which would defeat eviction by age.
template <class T>
class RowCache {
 public:
  /// It stops growing once `share` of the memory's budget is in use.
  RowCache(CacheMemory& memory, Index rows, Index length, double share)
      : memory_(&memory), rows_(rows), row_bytes_(padded_bytes(length)), share_(share) {}
  RowCache(const RowCache&) = delete;
  RowCache& operator=(const RowCache&) = delete;
  ~RowCache() { memory_->give_back(slabs_); }

  /// An odd number of cache lines, so that rows fall in different cache sets.
  static Index padded_bytes(Index length) {
    return ((length * Index{sizeof(T)} + 63) / 64 | 1) * 64;
  }

  [[nodiscard]] const T* find(Index row) const {
    return rows_[row].load(std::memory_order_acquire);
  }

  /// Room for a row, or null. Others find it once it is published.
  T* claim() {
    const std::scoped_lock lock(mutex_);
    if (slabs_.empty() || used_bytes_ + row_bytes_ > memory_->slab_bytes()) {
      std::byte* slab = memory_->take(share_);
      if (slab == nullptr) return nullptr;
      slabs_.push_back(slab);
      used_bytes_ = 0;
    }
    used_bytes_ += row_bytes_;
    return reinterpret_cast<T*>(slabs_.back() + used_bytes_ - row_bytes_);
  }

  void publish(Index row, const T* values) { rows_[row].store(values, std::memory_order_release); }

 private:
  CacheMemory* memory_;
  std::vector<std::atomic<const T*>> rows_;
  Index row_bytes_;
  double share_;
  std::mutex mutex_;
  std::vector<std::byte*> slabs_;
  Index used_bytes_ = 0;
};

}  // namespace pyoptim
