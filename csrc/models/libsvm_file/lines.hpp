// A model file as lines of words, with errors that say where.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "pyoptim/matrix.hpp"

namespace pyoptim::libsvm_file {

class Line {
 public:
  Line(std::string_view content, Index number) : rest_(content), number_(number) { skip_blanks(); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  template <class... Parts>
  void expect(bool condition, const Parts&... parts) const {
    require(condition, "Model file, line ", number_, ": ", parts..., ".");
  }

  std::string_view word() {
    expect(!at_end(), "the line ends too soon");
    const std::string_view found = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(found.size());
    skip_blanks();
    return found;
  }

  template <class Number>
  [[nodiscard]] Number parse(std::string_view word) const {
    const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
    Number value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value)) {
      expect(false, quoted(word), " is not ",
             std::is_integral_v<Number> ? "an integer in range" : "a finite number");
    }
    return value;
  }

  /// The rest of the line, which must be `count` numbers.
  template <class Number>
  std::vector<Number> numbers(Index count) {
    std::vector<Number> values;
    while (!at_end()) values.push_back(parse<Number>(word()));
    expect(std::ssize(values) == count, "expected ", count, " numbers, found ", values.size());
    return values;
  }

  /// Short and printable, whatever the file holds.
  static std::string quoted(std::string_view word) {
    std::string shown(word.substr(0, 40));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + "'";
  }

 private:
  static constexpr std::string_view blanks = " \t\r";

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
  }

  std::string_view rest_;
  Index number_;
};

class Lines {
 public:
  explicit Lines(std::string_view content) : rest_(content) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  }

  /// The next that is not blank. It is empty at the end of the file.
  Line next() {
    while (!rest_.empty()) {
      const std::size_t end = rest_.find('\n');
      const Line line(rest_.substr(0, end), ++number_);
      // A cut through the last line would otherwise read as a shorter support vector.
      line.expect(end != std::string_view::npos || line.at_end(),
                  "it has no line end, so the file may have been cut short");
      rest_.remove_prefix(std::min(end, rest_.size() - 1) + 1);
      if (!line.at_end()) return line;
    }
    return {"", number_ + 1};
  }

 private:
  std::string_view rest_;
  Index number_ = 0;
};

}  // namespace pyoptim::libsvm_file
