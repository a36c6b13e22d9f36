// Plain values and arrays as bytes, for another process that runs the same build.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/errors.hpp"

namespace pyoptim {

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

class Message {
 public:
  template <Plain T>
  Message& put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    return *this;
  }

  template <Plain T>
  Message& put(const std::vector<T>& values) {
    put(values.size());
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return *this;
  }

  Message& append(const Message& more) {
    bytes_ += more.bytes_;
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Takes out what was put in, in the same order.
class MessageReader {
 public:
  explicit MessageReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  template <Plain T>
  T get() {
    T value;
    std::memcpy(&value, take(1, sizeof(T)), sizeof(T));
    return value;
  }

  template <Plain T>
  std::vector<T> get_all() {
    const auto count = get<std::size_t>();
    const char* source = take(count, sizeof(T));
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), source, count * sizeof(T));
    return values;
  }

 private:
  const char* take(std::size_t count, std::size_t size) {
    require(count <= rest_.size() / size, "A message between processes is cut short.");
    const char* source = rest_.data();
    rest_.remove_prefix(count * size);
    return source;
  }

  std::string_view rest_;
};

}  // namespace pyoptim
