# The program's own code finds its files from one folder below the root, as bin/ is.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

set(plugins "")
foreach(name faults unruly loading first_header)
  scanbench_module(plugin-${name} ${name} ${PROJECT_BINARY_DIR}/tests/plugins plugins/${name}.c)
  list(APPEND plugins plugin-${name})
endforeach()
# Its faults are the point.
target_compile_options(plugin-faults PRIVATE -fno-sanitize=all)

foreach(name checker isolation selection scan source)
  scanbench_test(${name} SOURCES ${name}_test.c LIBRARIES harness LABELS sanitize
                 DEPENDS scanbench variant-cpu-serial ${plugins})
endforeach()
