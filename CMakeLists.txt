cmake_minimum_required(VERSION 3.24)
project(pyoptim LANGUAGES CXX)

option(PYOPTIM_PYTHON "Build the Python extension module" OFF)
option(PYOPTIM_TESTS "Build the C++ tests" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Only an explicit fma may fuse, so that a value rounds the same way wherever it is computed.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)

if(PYOPTIM_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()
include(cmake/dependencies.cmake)
add_subdirectory(csrc)

if(PYOPTIM_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
