add_library(reference STATIC bounds.c float_inputs.c inputs.c item.c judge.c layouts.c range.c serial.c)
target_include_directories(reference PUBLIC .)
target_link_libraries(reference PUBLIC scanbench_headers m)
# Its short loops are most of what a large case costs.
if(SCANBENCH_SANITIZE)
  target_compile_options(reference PRIVATE -O2)
else()
  target_compile_options(reference PRIVATE -funroll-loops)
endif()
