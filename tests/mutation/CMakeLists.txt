if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
scanbench_test(mutation SOURCES mutation.c binary.c LIBRARIES PkgConfig::ZSTD
  DEPENDS scanbench cuda-device simulator
    variant-hillis-steele-barrier variant-blelloch variant-warp-shuffle
    variant-lookback-reproducible)
