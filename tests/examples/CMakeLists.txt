if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

scanbench_test(examples SOURCES examples.c
  DEPENDS scanbench cuda-device simulator example-offsets example-compact example-many-sums)
