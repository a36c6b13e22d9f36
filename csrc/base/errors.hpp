// Messages for people.
#pragma once

#include <cmath>
#include <cstdint>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace pyoptim {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.precision(3);
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

inline void require_finite_target(double target, std::int64_t row) {
  if (std::isfinite(target)) return;
  refuse("Input y contains ", std::isnan(target) ? "NaN" : "infinity", " at row ", row, ".");
}

}  // namespace pyoptim
