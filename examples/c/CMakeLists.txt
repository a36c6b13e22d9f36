# cmake -B build -Dpyoptim_DIR="$(python -c 'import pyoptim; print(pyoptim.get_cmake_dir())')"
# cmake --build build && build/predict MODEL FEATURES < rows.txt
cmake_minimum_required(VERSION 3.24)
project(predict LANGUAGES C)

find_package(pyoptim 0.1 REQUIRED)
add_executable(predict predict.c)
target_link_libraries(predict PRIVATE pyoptim::pyoptim)
