# The library, its headers and its CMake package: inside the Python package, or under the prefix.
include(CMakePackageConfigHelpers)

if(PYOPTIM_PYTHON)
  set(library_folder pyoptim/lib)
  set(header_folder pyoptim/include)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib")
  install(TARGETS _core DESTINATION pyoptim)
else()
  include(GNUInstallDirs)
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  set(header_folder ${CMAKE_INSTALL_INCLUDEDIR})
  # Only here, since a wheel would store each of the version's links as a copy.
  set_target_properties(pyoptim_core PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

install(TARGETS pyoptim_core EXPORT pyoptim DESTINATION ${library_folder}
        INCLUDES DESTINATION ${header_folder})
install(DIRECTORY csrc/include/ DESTINATION ${header_folder})

set(package_folder ${library_folder}/cmake/pyoptim)
install(EXPORT pyoptim NAMESPACE pyoptim:: FILE pyoptimTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pyoptimConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/pyoptimConfig.cmake.in pyoptimConfig.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/pyoptimConfig.cmake"
              "${PROJECT_BINARY_DIR}/pyoptimConfigVersion.cmake" DESTINATION ${package_folder})
