// Each test file defines tests(). All of them run once for each instruction set.
#pragma once

#include <cmath>
#include <functional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/random.hpp"

namespace pyoptim::testing {

struct Test {
  std::string name;
  std::function<void()> body;
};

std::vector<Test> tests();

using Place = std::source_location;

inline void check(bool condition, const std::string& detail = "", Place place = Place::current()) {
  if (!condition) throw std::logic_error(text(place.file_name(), ":", place.line(), " ", detail));
}

inline void check_near(double found, double wanted, double slack, Place place = Place::current()) {
  if (std::abs(found - wanted) <= slack) return;
  check(false, text(found, " is ", found - wanted, " from ", wanted), place);
}

inline void check_refused(const std::function<void()>& call, const std::string& words,
                          Place place = Place::current()) {
  std::string message = "nothing was refused";
  try {
    call();
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  check(message.find(words) != std::string::npos, message, place);
}

/// Uniform on (-1, 1) with probability `density`, and otherwise zero.
inline std::vector<double> random_values(Index count, Random& random, double density = 1) {
  std::vector<double> values(count);
  for (double& value : values) value = random.uniform() < density ? (2 * random.uniform()) - 1 : 0;
  return values;
}

}  // namespace pyoptim::testing
