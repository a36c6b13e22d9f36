#include "harness.hpp"

#include <cstdlib>
#include <iostream>

#include "pyoptim/config.hpp"
#include "simd/dispatch.hpp"

int main() {
  int failed = 0;
  for (const std::string& instruction_set : pyoptim::instruction_sets()) {
    pyoptim::simd::force_instruction_set(instruction_set);
    for (const auto& [name, body] : pyoptim::testing::tests()) {
      try {
        body();
      } catch (const std::exception& error) {
        std::cerr << "FAILED " << name << " [" << instruction_set << "]: " << error.what() << '\n';
        ++failed;
      }
    }
  }
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
