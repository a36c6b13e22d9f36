// A costly object that a known number of tasks use.
#pragma once

#include <memory>
#include <mutex>

#include "pyoptim/matrix.hpp"

namespace pyoptim {

/// The first user makes it, and it goes when the last lets go.
template <class T>
class SharedBy {
 public:
  void expect(Index users) { users_ += users; }

  /// `make` returns a shared pointer.
  template <class Make>
  std::shared_ptr<T> take(const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (!object_) object_ = make();
    return --users_ > 0 ? object_ : std::move(object_);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<T> object_;
  Index users_ = 0;
};

}  // namespace pyoptim
