if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

scanbench_test(simulator-instructions SOURCES instructions_test.c LIBRARIES simulator_core
               LABELS sanitize)

# These are linked with the real runtime, as a user's programs are.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cu)
add_executable(simulator-programs ${programs})
set_target_properties(simulator-programs PROPERTIES CUDA_ARCHITECTURES 90-virtual)

scanbench_test(simulator-programs SOURCES programs_test.c LIBRARIES ${CMAKE_DL_LIBS}
               DEPENDS simulator-programs simulator scanbench)
target_compile_definitions(test-simulator-programs PRIVATE
  PROGRAMS="$<TARGET_FILE:simulator-programs>" SIMULATOR="$<TARGET_FILE:simulator>"
  REAL_RUNTIME="${CUDA_cudart_LIBRARY}" NVCC="${CMAKE_CUDA_COMPILER}" NM="${CMAKE_NM}")
