cmake_minimum_required(VERSION 3.22)
project(scanbench VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Checks, race-checks and times prefix sums")

option(SCANBENCH_CUDA "Build the CUDA variants and the simulator, if nvcc is found" ON)
option(SCANBENCH_TESTS "Define the tests; the target `tests` builds them" ON)
option(SCANBENCH_WERROR "Treat warnings as errors" OFF)
set(SCANBENCH_SANITIZE "" CACHE STRING "Sanitizers for host code, as address,undefined or thread")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

add_subdirectory(reference)
add_subdirectory(harness)
add_subdirectory(library)
add_subdirectory(variants)
if(SCANBENCH_HAVE_CUDA)
  add_subdirectory(simulator)
  add_subdirectory(examples)
endif()
if(SCANBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
