file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     base/*.cpp linalg/*.cpp kernel/*.cpp objective/*.cpp solvers/*.cpp models/*.cpp capi/*.cpp)
if(PYOPTIM_SHARED)
  add_library(pyoptim_core SHARED)
  # The linker picks what is exported. Calls inside the library stay direct, and can be inlined.
  set_target_properties(pyoptim_core PROPERTIES CXX_VISIBILITY_PRESET default
                        VISIBILITY_INLINES_HIDDEN ON)
  if(APPLE)
    target_link_options(pyoptim_core PRIVATE "LINKER:-exported_symbol,*pyoptim*")
  else()
    set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
    target_compile_options(pyoptim_core PRIVATE -fno-semantic-interposition)
    target_link_options(pyoptim_core PRIVATE "LINKER:--version-script=${exports}"
                        LINKER:-Bsymbolic-functions LINKER:--no-undefined)
    set_target_properties(pyoptim_core PROPERTIES LINK_DEPENDS "${exports}")
  endif()
else()
  add_library(pyoptim_core STATIC)
endif()
add_library(pyoptim::pyoptim ALIAS pyoptim_core)
set_target_properties(pyoptim_core PROPERTIES OUTPUT_NAME pyoptim EXPORT_NAME pyoptim)
target_sources(pyoptim_core PRIVATE ${core_sources} simd/dispatch.cpp)
target_compile_features(pyoptim_core PUBLIC cxx_std_20)
target_include_directories(pyoptim_core PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                           PRIVATE .)
target_link_libraries(pyoptim_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)

# One copy of the vectorised loops. Renaming xsimd keeps its inline code apart from other copies'.
function(pyoptim_add_instruction_set target name)
  set(objects pyoptim_simd_${target})
  add_library(${objects} OBJECT simd/target.cpp)
  target_include_directories(${objects} PRIVATE .)
  target_link_libraries(${objects} PRIVATE xsimd)
  # GCC 12 warns about the undefined vectors inside its own intrinsics.
  target_compile_options(${objects} PRIVATE ${ARGN}
                         "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized;-fno-tree-ter>")
  target_compile_definitions(${objects} PRIVATE PYOPTIM_TARGET=${target} xsimd=xsimd_${target}
                             PYOPTIM_TARGET_NAMESPACE=on_${target} PYOPTIM_TARGET_NAME="${name}")
  target_sources(pyoptim_core PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  pyoptim_add_instruction_set(baseline sse2)
  pyoptim_add_instruction_set(avx2 avx2 -mavx2 -mfma)
  pyoptim_add_instruction_set(avx512 avx512 -mavx2 -mfma -mavx512f -mavx512cd -mavx512dq
                              -mavx512bw -mavx512vl)
  target_compile_definitions(pyoptim_core PRIVATE PYOPTIM_X86_TARGETS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  pyoptim_add_instruction_set(baseline neon)
else()
  message(FATAL_ERROR "pyoptim builds for x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

if(PYOPTIM_PYTHON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_include_directories(_core PRIVATE .)
  target_link_libraries(_core PRIVATE pyoptim_core)
endif()

# Lets GCC vectorise the choices inside the losses and steps. No value changes.
set_source_files_properties(linalg/moments.cpp objective/loss_batch.cpp objective/row_terms.cpp
                            solvers/first_order/steps.cpp solvers/first_order/stochastic_loop.cpp
                            models/sgd/absent.cpp models/sgd/gains.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
