# The variants whose kernels are in the CUDA library.
foreach(name lookback lookback-reproducible lookahead)
  scanbench_variant(${name} cuda/${name}.cu)
  target_link_libraries(variant-${name} PRIVATE scanbench_cuda)
endforeach()
