// One block of threads takes all the steps of a run. Each thread keeps the scores of a few
// variables in registers, and a step is two rows of the kernel and two barriers.
#include "cuda/launch.cuh"
#include "cuda/smo/stepper.hpp"
#include "solvers/smo/selector.hpp"

namespace pyoptim::cuda {
namespace {

using smo::Variable;

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
constexpr int position_mask = smo::largest_device_block - 1;

/// Integers in the order of the scores, which one instruction compares across a warp. Positions go
/// into their lowest bits. Negative scores come last, in reverse.
__device__ int key_of(float score) { return __float_as_int(score); }
__device__ int key_of(double score) { return __double2hiint(score); }
__device__ int tagged(int key, int position) { return (key & ~position_mask) | position; }

template <class T>
__device__ T score_of(int key) {
  return sizeof(T) == 4 ? __int_as_float(key) : static_cast<T>(__hiloint2double(key, 0));
}

__device__ float quotient(float above, float below) { return __fdividef(above, below); }
__device__ double quotient(double above, double below) { return above / below; }

template <class T>
struct Offer {
  int key = INT_MIN;
  int widest = 0;  // the key of the widest gap
  T score = 0;
  T curvature = 0;

  __device__ int position() const { return key & position_mask; }
};

/// The best offer of all threads.
template <class T>
__device__ __forceinline__ Offer<T> best_of(Offer<T> own, Offer<T>* slots) {
  const int best = __reduce_max_sync(whole_warp, own.key);
  own.widest = __reduce_max_sync(whole_warp, own.widest);
  if (own.key == best) slots[threadIdx.x / warp_size] = own;
  __syncthreads();
  Offer<T> found = slots[threadIdx.x % warps];
  found.key = __reduce_max_sync(whole_warp, found.key);
  found.widest = __reduce_max_sync(whole_warp, found.widest);
  const int warp = found.position() % threads / warp_size;
  found.score = __shfl_sync(whole_warp, found.score, warp);
  found.curvature = __shfl_sync(whole_warp, found.curvature, warp);
  return found;
}

template <class T>
struct Job {
  smo::Frame frame;
  Table<T> kernel;
  int size;
  Index max_steps;
  Variable* variables;
  T* diagonal;
  smo::Run* run;
};

template <class T, int count>
class Steps {
 public:
  struct Shared {
    Variable variables[count * threads];
    T diagonal[count * threads];
    Offer<T> slots[2][warps];
  };

  __device__ __forceinline__ Steps(const Job<T>& job, Shared& shared) : job_(job), shared_(shared) {
    each([&](int v, int at) {
      const bool real = at < job.size;
      shared.variables[at] = real ? job.variables[at] : Variable{0, 0, 0, 0};
      shared.diagonal[at] = diagonal_[v] = real ? job.kernel.data[at * (job.kernel.stride + 1)] : 0;
      changes_[v] = 0;
    });
  }

  __device__ __forceinline__ smo::Run step_side(int side, Index max_steps) {
    const smo::Frame& frame = job_.frame;
    __syncthreads();
    each([&](int v, int at) { offsets_[v] = frame.offsets<T>(shared_.variables[at], side); });
    const auto tolerance = static_cast<T>(frame.tolerance);
    T level = side == 0 ? first_level_ : second_level_;
    // Others may still be reading a variable, so its owner stores a new value a barrier later.
    int moved[2] = {-1, -1};
    double values[2] = {};
    const auto store_values = [&] {
      if (moved[0] % threads == threadIdx.x) shared_.variables[moved[0]].value = values[0];
      if (moved[1] % threads == threadIdx.x) shared_.variables[moved[1]].value = values[1];
    };
    int steps = 0;
    for (;; ++steps) {
      const Offer<T> first = best_of(worst_violator(level), shared_.slots[0]);
      store_values();
      const int i = first.position();
      if (steps == max_steps || i >= job_.size) break;
      T raised[count];
      load_row(i, raised);
      const Offer<T> second =
          best_of(partner(first.score, shared_.diagonal[i], raised), shared_.slots[1]);
      const int j = second.position();
      const T widest = score_of<T>(second.widest);
      if (!(widest > tolerance && second.score > 0)) break;
      level = first.score - widest;
      T lowered[count];
      load_row(j, lowered);
      Variable up = shared_.variables[i];
      Variable down = shared_.variables[j];
      const double step = smo::move_pair(
          frame.geometry, up, down, frame.violation * quotient(second.score, second.curvature));
      moved[0] = i;
      moved[1] = j;
      values[0] = up.value;
      values[1] = down.value;
      if (i % threads == threadIdx.x) set_offsets(i, frame.offsets<T>(up, side));
      if (j % threads == threadIdx.x) set_offsets(j, frame.offsets<T>(down, side));
      const auto size = static_cast<T>(step * frame.per_unit);
      each([&](int v, int) { changes_[v] = fma(size, lowered[v] - raised[v], changes_[v]); });
    }
    (side == 0 ? first_level_ : second_level_) = level;
    return {steps, steps < max_steps};
  }

  __device__ __forceinline__ void store() {
    each([&](int v, int at) {
      if (at >= job_.size) return;
      job_.variables[at].value = shared_.variables[at].value;
      job_.variables[at].residual += changes_[v] * job_.frame.violation;
      job_.diagonal[at] = diagonal_[v];
    });
  }

 private:
  /// Calls `visit(v, position)` for each of this thread's variables.
  template <class Visit>
  __device__ __forceinline__ static void each(const Visit& visit) {
#pragma unroll
    for (int v = 0; v < count; ++v) visit(v, static_cast<int>((v * threads) + threadIdx.x));
  }

  __device__ __forceinline__ void load_row(int row, T (&to)[count]) const {
    const T* from = job_.kernel.data + (row * static_cast<int>(job_.kernel.stride));
    each([&](int v, int at) { to[v] = at < job_.size ? __ldg(from + at) : T{0}; });
  }

  __device__ __forceinline__ void set_offsets(int position, smo::Offsets<T> offsets) {
    each([&](int v, int at) {
      offsets_[v].up = at == position ? offsets.up : offsets_[v].up;
      offsets_[v].down = at == position ? offsets.down : offsets_[v].down;
    });
  }

  __device__ __forceinline__ Offer<T> worst_violator(T level) const {
    Offer<T> best;
    each([&](int v, int at) {
      const T gain = changes_[v] + offsets_[v].up;
      const int key = key_of(gain - level);
      // Gains below the level are ranked too, since the level is a step old.
      const int ranked = tagged(key ^ ((key >> 31) & INT_MAX), at);
      if (ranked >= best.key) best = {ranked, 0, gain, 0};
    });
    return best;
  }

  __device__ __forceinline__ Offer<T> partner(T top, T diagonal, const T (&raised)[count]) const {
    const T least = smo::least_curvature(diagonal);
    Offer<T> best;
    int widest = 0;
    each([&](int v, int at) {
      const T gap = max(top - (changes_[v] + offsets_[v].down), T{0});
      const T curvature = max((diagonal - raised[v]) + (diagonal_[v] - raised[v]), least);
      const int key =
          tagged(key_of(job_.frame.second_order ? quotient(gap * gap, curvature) : gap), at);
      widest = max(widest, key_of(gap));
      if (key >= best.key) best = {key, 0, gap, curvature};
    });
    best.widest = widest;
    return best;
  }

  const Job<T>& job_;
  Shared& shared_;
  T changes_[count];  // in each residual
  T diagonal_[count];
  smo::Offsets<T> offsets_[count];
  T first_level_ = 0;
  T second_level_ = 0;
};

template <class T, int count>
__global__ void __launch_bounds__(threads, 1) take_steps(const __grid_constant__ Job<T> job) {
  extern __shared__ __align__(16) char memory[];
  Steps<T, count> steps(job, *reinterpret_cast<typename Steps<T, count>::Shared*>(memory));
  const smo::Run run =
      smo::take_turns(job.frame.geometry.sides(), job.max_steps,
                      [&](int side, Index most) { return steps.step_side(side, most); });
  steps.store();
  if (threadIdx.x == 0) *job.run = run;
}

template <class T, int count = smo::largest_device_block / threads>
void launch_steps(Lane& lane, const Job<T>& job) {
  if constexpr (count > 4) {
    if (2 * job.size <= count * threads) return launch_steps<T, count / 2>(lane, job);
  }
  launch(lane, {1, threads, sizeof(typename Steps<T, count>::Shared)}, take_steps<T, count>, job);
}

}  // namespace

template <class T>
Table<T> Stepper<T>::room_for(Index size) {
  if (size > smo::largest_device_block) throw std::logic_error("A block is too large for the GPU.");
  stride_ = round_up(size, slab_features<float>);
  fetched_ = false;
  return {kernel_.reserve(size * stride_, *lane_), stride_};
}

template <class T>
smo::Run Stepper<T>::run(smo::Block<T>& block, const smo::Frame& frame, Index max_steps) {
  const Job<T> job{frame,
                   {kernel_.data(), stride_},
                   static_cast<int>(block.size()),
                   max_steps,
                   variables_.assign(block.variables, *lane_),
                   diagonal_.reserve(block.size(), *lane_),
                   run_.reserve(1, *lane_)};
  launch_steps(*lane_, job);
  smo::Run run{};
  block.diagonal.resize(block.size());
  lane_->download(block.variables.data(), job.variables, block.size());
  lane_->download(block.diagonal.data(), job.diagonal, block.size());
  lane_->download(&run, job.run, 1);
  lane_->wait();
  return run;
}

template <class T>
void Stepper<T>::fetch_kernel(smo::Block<T>& block) {
  if (std::exchange(fetched_, true)) return;
  block.stride = stride_;
  const Index count = block.size() * stride_;
  lane_->download(block.kernel.reserve(count), kernel_.data(), count);
  lane_->wait();
  for (Index row = 0; row < block.size(); ++row) {
    std::fill_n(&block.kernel[(row * stride_) + block.size()], stride_ - block.size(), T{0});
  }
}

template class Stepper<float>;
template class Stepper<double>;

}  // namespace pyoptim::cuda
