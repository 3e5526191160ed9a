if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

add_library(scanbench_cuda SHARED
  api.c layout.c plans.c lookback.cu segments.cu columns.cu lookahead.cu)
target_link_libraries(scanbench_cuda PUBLIC scanbench_headers PRIVATE CUDA::cudart)
# A spill is an error wherever warnings are.
target_compile_options(scanbench_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>)
set_target_properties(scanbench_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
install(TARGETS scanbench_cuda EXPORT scanbench LIBRARY DESTINATION lib)
