if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

scanbench_test(variants SOURCES variants.c
  DEPENDS scanbench cuda-device simulator variant-hillis-steele-naive variant-hillis-steele-barrier
    variant-blelloch variant-lookback variant-lookback-reproducible variant-lookahead variant-cub
    variant-chained variant-hillis-steele-pingpong variant-warp-shuffle variant-host-roundtrip)

# The test reads the version for itself, from the headers that the peers were meant to get.
get_target_property(cccl_folder peer_cccl INTERFACE_INCLUDE_DIRECTORIES)
if(NOT cccl_folder)
  find_path(cccl_folder cub/version.cuh PATHS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl
            NO_DEFAULT_PATH NO_CACHE)
endif()
scanbench_test(peers SOURCES peers.c
  DEPENDS scanbench cuda-device simulator variant-cub variant-cub-deterministic variant-thrust)
target_compile_definitions(test-peers PRIVATE CCCL_FOLDER="${cccl_folder}")
