cmake_minimum_required(VERSION 3.24)
project(compiled LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pyoptim 0.1 REQUIRED)

add_custom_command(
  OUTPUT compiled.c
  COMMAND Python::Interpreter -m cython "${CMAKE_CURRENT_SOURCE_DIR}/compiled.pyx" -o compiled.c
  DEPENDS compiled.pyx
  VERBATIM)
Python_add_library(compiled MODULE compiled.c WITH_SOABI)
target_link_libraries(compiled PRIVATE pyoptim::pyoptim)
# The module is installed beside the pyoptim package, and shares its library.
set_target_properties(compiled PROPERTIES INSTALL_RPATH "$ORIGIN/pyoptim/lib")
install(TARGETS compiled DESTINATION .)
