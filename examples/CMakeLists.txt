# scanbench_example(NAME SOURCE [LIBRARY...]): the program lib/scanbench/examples/example-NAME.
function(scanbench_example name source)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE
    scanbench_headers CUDA::cudart ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(example-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${SCANBENCH_LIB_DIR}/examples)
  install(TARGETS example-${name} RUNTIME DESTINATION lib/scanbench/examples
    COMPONENT examples EXCLUDE_FROM_ALL)
endfunction()

scanbench_example(compact compact.cu)
scanbench_example(many-sums many-sums.cu)
scanbench_example(offsets offsets.c scanbench_cuda)
