if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

scanbench_test(variants SOURCES variants.c
  DEPENDS scanbench cuda-device simulator variant-hillis-steele-naive variant-hillis-steele-barrier
    variant-blelloch variant-lookback variant-lookback-reproducible variant-lookahead variant-cub)
