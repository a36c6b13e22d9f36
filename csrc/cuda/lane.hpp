// A queue of work on the card, and memory there. Only .cu files see CUDA's own headers.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "base/team.hpp"

struct CUstream_st;

namespace pyoptim::cuda {

/// A stream on the first visible card, for one thread at a time. Its work runs in order.
class Lane {
 public:
  /// Throws std::runtime_error if there is a cuda_obstacle().
  explicit Lane(const Team& team);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  [[nodiscard]] CUstream_st* stream() const;

  /// `from` may change as soon as this returns.
  template <class T>
  void upload(T* to, const T* from, Index count) {
    upload_bytes(to, from, count * sizeof(T));
  }
  /// `to` is written by the end of the next wait().
  template <class T>
  void download(T* to, const T* from, Index count) {
    download_bytes(to, from, count * sizeof(T));
  }
  template <class T>
  void zero(T* to, Index count) {
    zero_bytes(to, count * sizeof(T));
  }

  /// Returns when all its work is done. Throws if that failed, or if the call was interrupted.
  void wait();

 private:
  struct Parts;
  struct Download {
    void* to;
    const void* staged;
    std::size_t bytes;
  };

  void upload_bytes(void* to, const void* from, std::size_t bytes);
  void download_bytes(void* to, const void* from, std::size_t bytes);
  void zero_bytes(void* to, std::size_t bytes);
  std::byte* stage(std::size_t bytes);

  Team team_;
  Parts* parts_;
  int callers_card_ = 0;  // current again once the lane goes
  std::size_t staged_ = 0;
  std::vector<Download> downloads_;
};

/// Throws a std::bad_alloc that gives the sizes.
void* allocate(std::size_t bytes, CUstream_st* stream);
void release(void* memory, CUstream_st* stream) noexcept;

/// Memory on the card. Other lanes may use it between a wait() on its own lane and one on theirs.
template <class T>
class Array {
 public:
  /// Makes room for `count` values. If it has to grow, the old ones are lost.
  T* reserve(Index count, const Lane& lane) {
    if (count > capacity_) {
      memory_.reset();
      const Index wanted = std::max(count, 3 * std::exchange(capacity_, 0) / 2);
      memory_ = {static_cast<T*>(allocate(wanted * sizeof(T), lane.stream())), {lane.stream()}};
      capacity_ = wanted;
    }
    return data();
  }

  T* assign(const std::ranges::contiguous_range auto& values, Lane& lane) {
    lane.upload(reserve(std::ssize(values), lane), std::data(values), std::ssize(values));
    return data();
  }

  [[nodiscard]] T* data() const { return memory_.get(); }

 private:
  struct Release {
    CUstream_st* stream;
    void operator()(T* memory) const { release(memory, stream); }
  };

  std::unique_ptr<T, Release> memory_;
  Index capacity_ = 0;
};

/// The card's multiprocessors.
int processor_count();

}  // namespace pyoptim::cuda
