#include <cooperative_groups.h>

#include "cuda/descent/batches.hpp"
#include "cuda/descent/products.cuh"

namespace pyoptim::cuda {
namespace {

constexpr int block_threads = 512;

struct Room {
  double* slopes;  // of a batch
  double* news;    // those, less what SAGA remembers
  ColumnSums gradient;
  ColumnSums memory;
};

__device__ void barrier() {
  if (gridDim.x == 1) {
    __syncthreads();
  } else {
    cooperative_groups::this_grid().sync();
  }
}

template <class T, class Rule>
__global__ void __launch_bounds__(block_threads)
    take(const DenseView<T> rows, const Batches batches, const Rule update, const Room room) {
  const Stretch& stretch = batches.stretch;
  const SagaMemory& saga = batches.saga;
  const bool remembers = saga.slopes != nullptr;
  for (Index step = 0, first = 0; first < stretch.count; ++step, first += stretch.batch_size) {
    const Index length = std::min(stretch.batch_size, stretch.count - first);
    const Index* batch = stretch.draws.data() + first;
    const double size = stretch.sizes[step];
    const auto entry = [&](Index k, Index j) { return rows.data[(batch[k] * rows.columns) + j]; };

    for_products(
        rows, length, [&](Index k) { return batch[k]; }, batches.mover.x.data(),
        [&](Index k, double prediction) {
          stretch.predictions[first + k] = prediction;
          const double slope = with_loss(
              stretch.loss, [&](const auto& loss) { return stretch.slope(loss, first + k, size); });
          room.slopes[k] = slope;
          room.news[k] = remembers ? slope - saga.slopes[batch[k]] : slope;
        });
    barrier();

    room.gradient.add(length, [&](Index k, Index j) { return room.news[k] * entry(k, j); });
    if (remembers) {
      const std::uint8_t* firsts = saga.firsts + first;
      room.memory.add(length,
                      [&](Index k, Index j) { return firsts[k] * room.news[k] * entry(k, j); });
      for (Index k = thread_number(); k < length; k += thread_count()) {
        if (firsts[k] != 0) saga.slopes[batch[k]] = room.slopes[k];
      }
    }
    barrier();

    room.gradient.for_totals([&](Index j, double total) {
      const double slope = (total / length) + (remembers ? saga.gradient[j] : 0);
      batches.mover.step(update, batches.first_step + step, size,
                         [&](const auto& move) { move(j, slope); });
    });
    if (remembers) {
      room.memory.for_totals([&](Index j, double total) { saga.gradient[j] += total / rows.rows; });
    }
    barrier();
  }
}

template <class T, class Rule>
void start(Lane& lane, DenseView<T> rows, Batches batches, Rule update, Array<double>& storage) {
  constexpr Index entries_for_a_block = 4 * block_threads;
  const Index length = batches.stretch.batch_size;
  // A barrier needs all blocks to run at once, and costs far less if there is only one.
  const Index wanted = length * rows.columns / entries_for_a_block;
  const Index blocks = wanted <= 2 ? 1 : std::min<Index>(wanted, processor_count());
  const ColumnSums sums = ColumnSums::plan(length, rows.columns, blocks * block_threads);
  double* memory = storage.reserve(2 * (length + sums.size()), lane);
  Room room{memory, memory + length, sums, sums};
  room.gradient.partials = room.news + length;
  room.memory.partials = room.gradient.partials + sums.size();
  void* arguments[] = {&rows, &batches, &update, &room};
  check(cudaLaunchCooperativeKernel(take<T, Rule>, dim3(static_cast<unsigned>(blocks)),
                                    dim3(block_threads), arguments, 0, lane.stream()));
}

}  // namespace

void take_batches(Lane& lane, const DenseRows& rows, const Batches& batches, const Update& update,
                  Array<double>& room) {
  std::visit([&](const auto& view, const auto& rule) { start(lane, view, batches, rule, room); },
             rows, update);
}

}  // namespace pyoptim::cuda
