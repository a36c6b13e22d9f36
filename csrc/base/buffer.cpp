#include "base/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pyoptim {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef __linux__
  madvise(start, size, MADV_HUGEPAGE);
#endif
}

}  // namespace

RawMemory::RawMemory(Index bytes) {
  constexpr std::size_t cache_line = 64;
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t alignment = size >= 2 * huge_page ? huge_page : cache_line;
  std::size_t space = size + alignment;
  allocation_.reset(::operator new(space));
  start_ = allocation_.get();
  std::align(alignment, size, start_, space);
  if (alignment == huge_page) ask_for_huge_pages(start_, size);
}

void reserve_huge(std::vector<double>& values, Index count) {
  values.reserve(count);
  void* start = values.data();
  std::size_t size = count * sizeof(double);
  if (std::align(huge_page, huge_page, start, size) != nullptr) ask_for_huge_pages(start, size);
}

void grow_with_zeros(std::vector<double>& values, Index count) {
  if (std::ssize(values) == count) return;
  reserve_huge(values, count);
  values.resize(count);
}

}  // namespace pyoptim
