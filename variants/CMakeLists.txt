include(host.cmake)
if(SCANBENCH_HAVE_CUDA)
  include(cuda.cmake)
endif()
