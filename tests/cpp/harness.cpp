#include "harness.hpp"

#include <cstdlib>
#include <iostream>

#include "pyoptim/config.hpp"

int main() {
  int failed = 0;
  for (const std::string& instruction_set : pyoptim::instruction_sets()) {
    setenv("PYOPTIM_INSTRUCTION_SET", instruction_set.c_str(), 1);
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
