#include <atomic>
#include <thread>

#include "base/team.hpp"
#include "harness.hpp"

namespace pyoptim::testing {
namespace {

Control with_threads(int threads) {
  Control control;
  control.threads = threads;
  return control;
}

void every_item_runs_once() {
  for (const int threads : {1, 2, 5}) {
    const Team team(with_threads(threads));
    std::vector<int> visits(1001);
    for (int loop = 0; loop < 50; ++loop) {
      team.for_ranges(std::ssize(visits), 7, 1e4, [&](Index begin, Index end, int worker) {
        check(begin % 7 == 0 && worker < threads);
        for (Index item = begin; item < end; ++item) ++visits[item];
      });
    }
    check(std::ranges::count(visits, 50) == std::ssize(visits));
  }
}

void a_failure_cancels_the_other_tasks() {
  const Team team(with_threads(3));
  check_refused(
      [&] {
        team.for_each(3, 1e9, [&](Index task, int) {
          require(task != 1, "task failed");
          for (;;) team.poll();
        });
      },
      "task failed");
}

void an_interrupt_reaches_a_caller_that_only_waits() {
  const auto caller = std::this_thread::get_id();
  Control control = with_threads(2);
  std::atomic<bool> worker_busy = false;
  control.interrupt = [&] {
    check(std::this_thread::get_id() == caller);
    require(!worker_busy, "interrupted");
  };
  const Team team(control);
  check_refused(
      [&] {
        team.for_each(2, 1e9, [&](Index, int worker) {
          while (worker == 0 && !worker_busy) std::this_thread::yield();
          if (worker == 0) return;
          for (worker_busy = true;;) team.poll();
        });
      },
      "interrupted");
}

}  // namespace

std::vector<Test> tests() {
  return {{"every item runs once", every_item_runs_once},
          {"a failure cancels the other tasks", a_failure_cancels_the_other_tasks},
          {"an interrupt reaches a waiting caller", an_interrupt_reaches_a_caller_that_only_waits}};
}

}  // namespace pyoptim::testing
