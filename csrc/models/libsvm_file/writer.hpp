// Numbers and lines of a model file.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace pyoptim::libsvm_file {

class Writer {
 public:
  /// The shortest digits that read back to the same number, whatever the locale.
  template <class Number>
  void number(Number value, char after) {
    std::array<char, 32> digits{};
    text.append(digits.data(),
                std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr) += after;
  }

  template <class Number>
  void line(std::string_view keyword, const std::vector<Number>& values) {
    if (values.empty()) return;
    text.append(keyword) += ' ';
    for (const Number value : values) number(value, ' ');
    text.back() = '\n';
  }

  std::string text;
};

}  // namespace pyoptim::libsvm_file
