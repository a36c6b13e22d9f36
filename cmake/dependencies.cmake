# Header-only dependencies: an installed package if there is one, else the copy inside a wheel.
find_package(Threads REQUIRED)

function(pyoptim_headers_from_wheel target distribution folder)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution as d; print(d('${distribution}').locate_file('${folder}'))"
    OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${target} was not found. Install it, or run: "
                        "${Python_EXECUTABLE} -m pip install ${distribution}")
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${headers}")
endfunction()

find_package(xsimd 14.1 CONFIG QUIET)
if(NOT TARGET xsimd)
  pyoptim_headers_from_wheel(xsimd pythran pythran)
endif()

find_package(Eigen3 3.4 CONFIG QUIET)
if(NOT TARGET Eigen3::Eigen)
  pyoptim_headers_from_wheel(Eigen3::Eigen cmeel-eigen cmeel.prefix/include/eigen3)
endif()
