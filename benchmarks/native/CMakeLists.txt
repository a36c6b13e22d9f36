cmake_minimum_required(VERSION 3.24)
project(native_benchmarks LANGUAGES C CXX)
find_package(pyoptim REQUIRED)

add_library(callers MODULE from_c.c from_cpp.cpp)
target_link_libraries(callers PRIVATE pyoptim::pyoptim)

add_executable(one_row one_row.cpp)
target_include_directories(one_row PRIVATE ../../tests/cpp)
target_link_libraries(one_row PRIVATE pyoptim::pyoptim ${CMAKE_DL_LIBS})
