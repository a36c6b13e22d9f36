#include "base/team.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "pyoptim/config.hpp"

namespace pyoptim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto poll_interval = std::chrono::milliseconds(20);
// Long enough to bridge a block solve; yielding, so that fits side by side lose nothing.
constexpr auto spin_limit = std::chrono::microseconds(500);
constexpr double cycles_to_start_threads = 6e5;
constexpr double cycles_to_share = 4e4;

/// Unwinds the other tasks once one has failed. It never reaches the caller.
struct Cancelled : std::exception {};

/// In a library loaded at run time, a thread's own storage is allocated at its first use, such as a
/// throw, and glibc ends the process if that fails. So it is claimed while there is room.
bool claim_thread_storage() {
  constexpr std::size_t room = std::size_t{32} << 10U;
  void* volatile probe = std::malloc(room);  // even the nothrow operator new throws inside
  if (probe == nullptr) return false;
  std::free(probe);
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  return true;
}

}  // namespace

class Team::Pool {
 public:
  explicit Pool(std::function<void()> interrupt) : interrupt_(std::move(interrupt)) {
    claim_thread_storage();
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    closing_ = true;
    wake();
  }

  [[nodiscard]] bool on_calling_thread() const { return std::this_thread::get_id() == caller_; }

  void poll() {
    if (failed_.load(std::memory_order_relaxed)) throw Cancelled();
    if (!interrupt_ || !on_calling_thread() || Clock::now() < next_poll_) return;
    interrupt_();
    next_poll_ = Clock::now() + poll_interval;
  }

  /// Whether there are threads to share a loop with. One that the system refuses is done without.
  bool recruit(int size, double cycles) {
    unshared_cycles_ += cycles;
    if (unshared_cycles_ < cycles_to_start_threads) return false;
    try {
      for (int worker = static_cast<int>(threads_.size()) + 1; worker < size; ++worker) {
        threads_.emplace_back([this, worker] { serve(worker); });
      }
    } catch (const std::system_error&) {
      unshared_cycles_ = -infinity;
    }
    return !threads_.empty();
  }

  void share(const Loop& loop) {
    loop_ = loop;
    next_task_ = 0;
    open_ = true;
    ++epoch_;
    wake();
    work(0);
    open_ = false;
    while (!wait_for([&] { return inside_ == 0; })) guarded([&] { poll(); });
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void work(int worker) {
    guarded([&] {
      for (Index task = next_task_++; task < loop_.tasks; task = next_task_++) {
        poll();
        loop_.call(loop_.body, task, worker);
      }
    });
  }

  void serve(int worker) {
    if (!claim_thread_storage()) return;
    for (Index seen = 0; !closing_;) {
      if (!wait_for([&] { return closing_ || epoch_ != seen; })) continue;
      seen = epoch_;
      // The caller never waits for a thread that has not come in, however late it wakes.
      ++inside_;
      if (open_) work(worker);
      if (--inside_ == 0) wake();
    }
  }

  /// Spins briefly, then sleeps. False if it is time to poll.
  template <class Condition>
  bool wait_for(const Condition& ready) {
    for (const auto deadline = Clock::now() + spin_limit; Clock::now() < deadline;) {
      if (ready()) return true;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    const bool woken = signal_.wait_for(lock, poll_interval, ready);
    --sleepers_;
    return woken;
  }

  void wake() {
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    signal_.notify_all();
  }

  std::function<void()> interrupt_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + poll_interval;
  double unshared_cycles_ = 0;

  Loop loop_{};
  std::atomic<Index> next_task_ = 0;
  std::atomic<Index> epoch_ = 0;
  std::atomic<int> inside_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> open_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable signal_;
  std::vector<std::jthread> threads_;  // last, so that they are joined first
};

Team::Team(const Control& control)
    : pool_(std::make_shared<Pool>(control.interrupt)),
      size_(control.threads > 0 ? control.threads
                                : std::max(available_cores() + control.threads, 1)) {}

Team Team::alone() const {
  Team single = *this;
  single.size_ = 1;
  return single;
}

bool Team::on_calling_thread() const { return pool_->on_calling_thread(); }

void Team::poll() const { pool_->poll(); }

void Team::run(const Loop& loop, double cycles) const {
  if (size_ > 1 && loop.tasks > 1 && cycles >= cycles_to_share && pool_->recruit(size_, cycles)) {
    pool_->share(loop);
    return;
  }
  for (Index task = 0; task < loop.tasks; ++task) {
    poll();
    loop.call(loop.body, task, 0);
  }
}

}  // namespace pyoptim
