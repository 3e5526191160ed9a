cmake_minimum_required(VERSION 3.22)
project(scanbench VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Checks, race-checks and times prefix sums")

option(SCANBENCH_CUDA "Build the CUDA variants and the simulator, if nvcc is found" ON)
option(SCANBENCH_TESTS "Define the tests; the target `tests` builds them" ON)
option(SCANBENCH_WERROR "Treat warnings as errors" OFF)
set(SCANBENCH_SANITIZE "" CACHE STRING "Sanitizers for host code, as address,undefined or thread")
option(SCANBENCH_SANITIZE_TRAP "UBSan stops a program with SIGILL and no message" OFF)
set(SCANBENCH_PLAIN_TREE "" CACHE PATH "A build tree whose CUDA objects this one may copy")

# Under pip, nothing else has said which of the system's packages are missing.
if(SKBUILD)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env SCANBENCH_NO_INSTALL=1
                          ${PROJECT_SOURCE_DIR}/scripts/setup bundle)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

add_subdirectory(reference)
add_subdirectory(harness)
add_subdirectory(library)
add_subdirectory(variants)
add_subdirectory(python)
if(SCANBENCH_HAVE_CUDA)
  add_subdirectory(simulator)
endif()
if(SCANBENCH_HAVE_CUDA AND NOT SKBUILD)
  add_subdirectory(examples)
  add_subdirectory(gpu-report)
endif()
include(cmake/Install.cmake)
include(cmake/Wheel.cmake)
if(SCANBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
