#include <cstring>
#include <mutex>
#include <new>

#include "base/errors.hpp"
#include "cuda/launch.cuh"
#include "pyoptim/device.hpp"

namespace pyoptim {
namespace cuda {
namespace {

constexpr int card = 0;
constexpr std::size_t staging_bytes = 4 << 20;
// Copies go in pieces, so that the host fills one while the last is on its way.
constexpr std::size_t piece_bytes = 512 << 10;

class OutOfMemory final : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing
};

int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, card));
  return value;
}

cudaMemPool_t memory_pool() {
  static const cudaMemPool_t pool = [] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = card;
    cudaMemPool_t made = nullptr;
    check(cudaMemPoolCreate(&made, &properties));
    // Mapping memory can cost more than a fit, so a small share of the card stays mapped.
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    std::uint64_t kept = total / 32;
    check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept));
    return made;
  }();
  return pool;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory("The GPU is out of memory.");
  throw std::runtime_error(text("CUDA failed: ", cudaGetErrorString(status), "."));
}

/// These are slow to make, so idle ones are kept in a list for as long as the process lives.
struct Lane::Parts {
  cudaStream_t stream = nullptr;
  std::byte* staging = nullptr;
  Parts* next = nullptr;

  static inline std::mutex mutex;
  static inline Parts* idle = nullptr;
};

Lane::Lane(const Team& team) : team_(team.alone()) {
  if (const std::string missing = cuda_obstacle(); !missing.empty()) {
    throw std::runtime_error(missing);
  }
  check(cudaGetDevice(&callers_card_));
  check(cudaSetDevice(card));
  if (const std::scoped_lock lock(Parts::mutex); Parts::idle != nullptr) {
    parts_ = std::exchange(Parts::idle, Parts::idle->next);
    return;
  }
  auto made = std::make_unique<Parts>();
  check(cudaMallocHost(&made->staging, staging_bytes));
  check(cudaStreamCreateWithFlags(&made->stream, cudaStreamNonBlocking));
  parts_ = made.release();
}

Lane::~Lane() {
  cudaStreamSynchronize(stream());
  cudaSetDevice(callers_card_);
  const std::scoped_lock lock(Parts::mutex);
  parts_->next = std::exchange(Parts::idle, parts_);
}

CUstream_st* Lane::stream() const { return parts_->stream; }

std::byte* Lane::stage(std::size_t bytes) {
  if (staged_ + bytes > staging_bytes) wait();
  return parts_->staging + std::exchange(staged_, round_up(staged_ + bytes, 256));
}

void Lane::upload_bytes(void* to, const void* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += piece_bytes) {
    const std::size_t size = std::min(piece_bytes, bytes - done);
    const void* staged = std::memcpy(stage(size), static_cast<const std::byte*>(from) + done, size);
    check(cudaMemcpyAsync(static_cast<std::byte*>(to) + done, staged, size, cudaMemcpyHostToDevice,
                          stream()));
  }
}

void Lane::download_bytes(void* to, const void* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += piece_bytes) {
    const std::size_t size = std::min(piece_bytes, bytes - done);
    std::byte* staged = stage(size);
    check(cudaMemcpyAsync(staged, static_cast<const std::byte*>(from) + done, size,
                          cudaMemcpyDeviceToHost, stream()));
    downloads_.push_back({static_cast<std::byte*>(to) + done, staged, size});
  }
}

void Lane::zero_bytes(void* to, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(to, 0, bytes, stream()));
}

void Lane::wait() {
  const std::vector<Download> downloads = std::exchange(downloads_, {});
  check(cudaStreamSynchronize(stream()));
  for (const auto& [to, staged, bytes] : downloads) std::memcpy(to, staged, bytes);
  staged_ = 0;
  team_.poll();
}

void* allocate(std::size_t bytes, CUstream_st* stream) {
  std::size_t free = 0;
  static const std::size_t total = [&] {
    std::size_t size = 0;
    check(cudaMemGetInfo(&free, &size));
    return size;
  }();
  void* memory = nullptr;
  const cudaError_t status = bytes > total
                                 ? cudaErrorMemoryAllocation
                                 : cudaMallocFromPoolAsync(&memory, bytes, memory_pool(), stream);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t size = 0;
    check(cudaMemGetInfo(&free, &size));
    throw OutOfMemory(text("The GPU is out of memory: the job needs ", divide_up(bytes, 1 << 20),
                           " MiB more, and ", free >> 20U, " of its ", total >> 20U,
                           " MiB are free. Use fewer rows, or the CPU."));
  }
  check(status);
  return memory;
}

void release(void* memory, CUstream_st* stream) noexcept { cudaFreeAsync(memory, stream); }

int processor_count() { return attribute(cudaDevAttrMultiProcessorCount); }

}  // namespace cuda

std::string cuda_obstacle() {
  int cards = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&cards); status != cudaSuccess) {
    cudaGetLastError();
    return text("CUDA needs an NVIDIA GPU with a driver for CUDA ", CUDART_VERSION / 1000,
                ", and found none that it can use: ", cudaGetErrorString(status), ".");
  }
  const int major = cuda::attribute(cudaDevAttrComputeCapabilityMajor);
  if (major >= 8) return {};
  return text("The GPU has compute capability ", major, ".",
              cuda::attribute(cudaDevAttrComputeCapabilityMinor), "; pyoptim needs 8.0 or later.");
}

}  // namespace pyoptim
