#include "linalg/compression.hpp"

#include "linalg/triangular.hpp"

namespace pyoptim {
namespace {

/// Copies rows of the source into `out`, from its row `top` down.
void place_rows(const BlockSource& source, Interval rows, Table& out, Index top, const Team& team) {
  const Index width = out.columns;
  const Index height = std::min(std::clamp<Index>(12288 / width, 8, 256), rows.size());
  std::vector<double> block(height * width);
  for (Index first = 0; first < rows.size(); first += height) {
    team.poll();
    const Index count = std::min(height, rows.size() - first);
    source({rows.begin + first, rows.begin + first + count}, {0, width}, block.data());
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < count; ++i) out(top + first + i, j) = block[(i * width) + j];
    }
  }
}

/// The R of some rows, found a block at a time under the R of those before.
Table triangle_of(const BlockSource& source, Interval rows, Index size, const Team& team) {
  const Index height = std::min(rows.size(), std::max<Index>(4 * size, 512));
  Table stack{size + height, size};
  for (Index first = rows.begin; first < rows.end; first += height) {
    place_rows(source, {first, std::min(rows.end, first + height)}, stack, size, team);
    triangularise(stack, team);
  }
  return stack.block(size, 0, size);
}

}  // namespace

Table compress_rows(Index rows, Index size, const BlockSource& source, const Team& team) {
  if (rows <= size) {
    Table whole{rows, size};
    place_rows(source, {0, rows}, whole, 0, team);
    return whole;
  }
  // With many columns the threads share each block instead, which takes less memory.
  const Index segments = size > 512 ? 1 : std::clamp<Index>(rows / (16 * size + 1024), 1, 32);
  if (segments == 1) return triangle_of(source, {0, rows}, size, team);
  Table stack{segments * size, size};
  team.for_each(segments, 1.0 * rows * size * (size + 8), [&](Index s, int) {
    const Interval part{s * rows / segments, (s + 1) * rows / segments};
    const Table triangle = triangle_of(source, part, size, team.alone());
    for (Index j = 0; j < size; ++j) std::ranges::copy(triangle.column(j), &stack(s * size, j));
  });
  triangularise(stack, team);
  return stack.block(size, 0, size);
}

}  // namespace pyoptim
