foreach(name
    hillis-steele-naive hillis-steele-barrier hillis-steele-cross-block hillis-steele-shared-naive
    hillis-steele-pingpong hillis-steele-grid-sync blelloch warp-shuffle chained)
  scanbench_variant(${name} cuda/${name}.cu)
endforeach()

# The variants whose kernels are in the CUDA library.
foreach(name lookback lookback-reproducible lookback-stateless lookahead)
  scanbench_variant(${name} cuda/${name}.cu)
  target_link_libraries(variant-${name} PRIVATE scanbench_cuda)
endforeach()

scanbench_module(tuning-grid grid ${SCANBENCH_LIB_DIR}/tuning EXCLUDE_FROM_ALL tuning/grid.cpp)
target_link_libraries(tuning-grid PRIVATE scanbench_cuda)
# This also puts -std=c++17 on the command line, where clang-tidy needs it.
set_target_properties(tuning-grid PROPERTIES CXX_EXTENSIONS OFF)
install(TARGETS tuning-grid LIBRARY DESTINATION lib/scanbench/tuning
        COMPONENT tuning EXCLUDE_FROM_ALL)

include(${PROJECT_SOURCE_DIR}/cmake/Cccl.cmake)
# These peers share the kernels of their further forms. Each holds a copy, so it is compressed.
add_library(cccl_forms OBJECT peers/cccl_forms.cu)
target_link_libraries(cccl_forms PRIVATE scanbench_headers peer_cccl)
target_compile_options(cccl_forms PRIVATE -Xfatbin=-compress-all)
set_target_properties(cccl_forms PROPERTIES
  POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden)
foreach(name cub cub-deterministic thrust)
  scanbench_variant(${name} peers/${name}.cu)
  target_link_libraries(variant-${name} PRIVATE peer_cccl cccl_forms)
endforeach()
scanbench_variant(host-roundtrip peers/host-roundtrip.cu)

foreach(name cuda-copy cuda-sum)
  scanbench_variant(${name} ceilings/${name}.cu)
endforeach()
