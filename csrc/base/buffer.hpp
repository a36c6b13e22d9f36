// Aligned, uninitialised memory for numeric work.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

class RawMemory {
 public:
  RawMemory() = default;
  /// Aligned to a cache line. Large pieces ask for huge pages, which fault in far faster.
  explicit RawMemory(Index bytes);

  [[nodiscard]] void* start() const { return start_; }

 private:
  struct Release {
    void operator()(void* memory) const { ::operator delete(memory); }
  };
  std::unique_ptr<void, Release> allocation_;
  void* start_ = nullptr;
};

/// As `reserve` and `resize`, but on huge pages if the values are many.
void reserve_huge(std::vector<double>& values, Index count);
void grow_with_zeros(std::vector<double>& values, Index count);

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index count) { reserve(count); }

  /// Growing discards the content.
  T* reserve(Index count) {
    if (count > capacity_) {
      capacity_ = 0;
      memory_ = RawMemory();
      memory_ = RawMemory(count * Index{sizeof(T)});
      capacity_ = count;
    }
    return data();
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.start()); }
  T& operator[](Index position) const { return data()[position]; }

 private:
  RawMemory memory_;
  Index capacity_ = 0;
};

}  // namespace pyoptim
