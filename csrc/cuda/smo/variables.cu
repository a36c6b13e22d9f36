#include "cuda/launch.cuh"
#include "cuda/smo/variables.hpp"

namespace pyoptim::cuda {
namespace {

template <class Body>
__global__ void over_ids(const Index* ids, Index count, Body body) {
  const Index i = thread_number();
  if (i < count) body(i, ids[i]);
}

template <class Body>
void for_each_id(Lane& lane, Indices ids, const Body& body) {
  launch(lane, grid_over(std::ssize(ids)), over_ids<Body>, ids.data(), std::ssize(ids), body);
}

constexpr int bucket_threads = 8;

/// A bucket has every survey_buckets-th variable, since neighbours are of one class.
__global__ void scan_buckets(Scan scan, Winner* out) {
  const Index bucket = thread_number() / bucket_threads;
  const int share = threadIdx.x % bucket_threads;
  const int side = blockIdx.y;
  double best[2] = {-infinity, -infinity};
  Index ids[2] = {-1, -1};
  const auto offer = [&](int list, double score, Index id) {
    if (score <= best[list]) return;
    best[list] = score;
    ids[list] = id;
  };
#pragma unroll 4
  for (Index i = bucket + (share * survey_buckets); i < scan.count;
       i += bucket_threads * survey_buckets) {
    const Index id = scan.active[i];
    const Variable v = scan.variables[id];
    const bool open = scan.marks[id] != scan.mark;
    offer(0, open && scan.geometry.up_side(v) == side ? scan.geometry.gain(v) : -infinity, id);
    offer(1, open && scan.geometry.down_side(v) == side ? -scan.geometry.cost(v) : -infinity, id);
  }
#pragma unroll
  for (int list = 0; list < 2; ++list) {
    for (int gap = bucket_threads / 2; gap > 0; gap /= 2) {
      const double score = __shfl_xor_sync(whole_warp, best[list], gap);
      offer(list, score, __shfl_xor_sync(whole_warp, ids[list], gap));
    }
    if (share != 0) continue;
    const Index id = ids[list];
    out[(((2 * side) + list) * survey_buckets) + bucket] = {
        best[list], id, id < 0 ? 0 : scan.variables[id].residual};
  }
}

}  // namespace

void set_values(Lane& lane, Variable* variables, Indices ids, const double* values) {
  for_each_id(lane, ids, [=] __device__(Index i, Index id) { variables[id].value = values[i]; });
}

void subtract(Lane& lane, Variable* variables, Indices ids, const double* sums, double scale) {
  for_each_id(lane, ids,
              [=] __device__(Index i, Index id) { variables[id].residual -= scale * sums[i]; });
}

void gather_residuals(Lane& lane, const Variable* variables, Indices ids, double* out) {
  for_each_id(lane, ids, [=] __device__(Index i, Index id) { out[i] = variables[id].residual; });
}

void gather_rows(Lane& lane, const Index* rows, Indices ids, Index* out) {
  for_each_id(lane, ids, [=] __device__(Index i, Index id) { out[i] = rows[id]; });
}

void set_marks(Lane& lane, Index* marks, Indices ids, Index mark) {
  for_each_id(lane, ids, [=] __device__(Index, Index id) { marks[id] = mark; });
}

void find_winners(Lane& lane, const Scan& scan, Winner* out) {
  Grid grid = grid_over(survey_buckets * bucket_threads);
  grid.blocks.y = scan.geometry.sides();
  launch(lane, grid, scan_buckets, scan, out);
}

}  // namespace pyoptim::cuda
