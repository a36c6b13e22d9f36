#include "base/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pyoptim {

RawMemory::RawMemory(Index bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t alignment = size >= 2 * huge_page ? huge_page : cache_line;
  std::size_t space = size + alignment;
  allocation_.reset(::operator new(space));
  start_ = allocation_.get();
  std::align(alignment, size, start_, space);
#ifdef __linux__
  if (alignment == huge_page) madvise(start_, size, MADV_HUGEPAGE);
#endif
}

}  // namespace pyoptim
