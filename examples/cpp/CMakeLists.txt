# cmake -B build -Dpyoptim_DIR="$(python -c 'import pyoptim; print(pyoptim.get_cmake_dir())')"
# cmake --build build && build/tour
cmake_minimum_required(VERSION 3.24)
project(tour LANGUAGES CXX)

set(PYOPTIM_SOURCE_DIR "" CACHE PATH "A checkout to build, in place of an installed pyoptim")
if(PYOPTIM_SOURCE_DIR)
  add_subdirectory("${PYOPTIM_SOURCE_DIR}" pyoptim)
else()
  find_package(pyoptim 0.1 REQUIRED)
endif()

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE pyoptim::pyoptim)
