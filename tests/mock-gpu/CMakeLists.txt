if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

# The simulator's runtime once more, with other names for the calls that mock.c stands in front of.
get_target_property(sources simulator SOURCES)
get_target_property(includes simulator INCLUDE_DIRECTORIES)
add_library(mock_gpu_runtime OBJECT ${sources})
target_include_directories(mock_gpu_runtime SYSTEM PUBLIC ${includes})
target_link_libraries(mock_gpu_runtime PUBLIC simulator_core)
# clang-tidy reads a file once for each command that is listed for it.
set_target_properties(mock_gpu_runtime PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(call cudaSetDevice cudaGetDeviceProperties cudaMalloc cudaDeviceSynchronize
             cudaStreamSynchronize cudaEventElapsedTime cudaMemcpyAsync)
  target_compile_definitions(mock_gpu_runtime PRIVATE ${call}=simulated_${call})
endforeach()

add_library(mock-gpu SHARED mock.c)
target_include_directories(mock-gpu PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(mock-gpu PRIVATE mock_gpu_runtime simulator_device_objects)
target_link_options(mock-gpu PRIVATE LINKER:--wrap=launch_kernel LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(mock-gpu PROPERTIES OUTPUT_NAME cudart SUFFIX .so.13)

add_library(mock_gpu_support INTERFACE)
target_include_directories(mock_gpu_support INTERFACE .)
add_dependencies(mock_gpu_support mock-gpu cuda-device scanbench)
