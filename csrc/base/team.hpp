// The threads of one call, and its cancellation.
#pragma once

#include <algorithm>
#include <memory>

#include "base/arithmetic.hpp"
#include "pyoptim/control.hpp"

namespace pyoptim {

/// Threads start when a loop first repays them, and are joined when the team goes. Tasks are
/// claimed in no fixed order, so a result must not depend on who ran which.
class Team {
 public:
  explicit Team(const Control& control);

  /// A team of one, for use inside a task. It is cancelled with this one.
  [[nodiscard]] Team alone() const;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool on_calling_thread() const;

  /// Throws if the call has been interrupted or another task has failed. Cheap.
  void poll() const;

  /// Runs `body(task, worker)` for each task, with worker < size(). `cycles` is a rough cost of
  /// the whole loop. Tasks should be short or call poll(). The first exception is rethrown.
  template <class Body>
  void for_each(Index tasks, double cycles, const Body& body) const {
    run({tasks, &body,
         [](const void* erased, Index task, int worker) {
           (*static_cast<const Body*>(erased))(task, worker);
         }},
        cycles);
  }

  /// Runs `body(begin, end, worker)` over 0 .. count in ranges that start at multiples of `step`.
  /// The ranges do not depend on the number of threads.
  template <class Body>
  void for_ranges(Index count, Index step, double cycles_per_item, const Body& body) const {
    const auto items = static_cast<Index>(task_cycles / std::max(cycles_per_item, 1.0));
    const Index length = round_up(std::max<Index>(items, 1), step);
    for_each(divide_up(count, length), static_cast<double>(count) * cycles_per_item,
             [&](Index task, int worker) {
               body(task * length, std::min(count, (task + 1) * length), worker);
             });
  }

 private:
  static constexpr double task_cycles = 2e4;

  struct Loop {
    Index tasks;
    const void* body;
    void (*call)(const void* body, Index task, int worker);
  };
  class Pool;

  void run(const Loop& loop, double cycles) const;

  std::shared_ptr<Pool> pool_;
  int size_;
};

}  // namespace pyoptim
