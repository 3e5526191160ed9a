# The program's own code finds its files from one folder below the root, as bin/ is.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

set(plugins "")
foreach(name faults form_faults unruly loading first_header released tables)
  scanbench_module(plugin-${name} ${name} ${PROJECT_BINARY_DIR}/tests/plugins plugins/${name}.c)
  list(APPEND plugins plugin-${name})
endforeach()
# Its faults are the point.
target_compile_options(plugin-faults PRIVATE -fno-sanitize=all)

foreach(name bare checker declared files forms isolation selection scan source text)
  scanbench_test(${name} SOURCES ${name}_test.c LIBRARIES harness LABELS sanitize
                 DEPENDS scanbench variant-cpu-serial ${plugins})
endforeach()

scanbench_test(samples SOURCES samples_test.c LIBRARIES harness DEPENDS scanbench)

set(fast_variants cpu-lookback)
if(SCANBENCH_HAVE_CUDA)
  list(APPEND fast_variants lookback)
  set(on_simulator scanbench simulator cuda-device)
  scanbench_module(plugin-cuda_faults cuda_faults ${PROJECT_BINARY_DIR}/tests/plugins
                   plugins/cuda_faults.cu)
  scanbench_test(cuda-harness SOURCES cuda_test.c LIBRARIES harness LABELS sanitize
                 DEPENDS ${on_simulator} plugin-cuda_faults)
  scanbench_module(plugin-gpu_conduct gpu_conduct ${PROJECT_BINARY_DIR}/tests/plugins
                   plugins/gpu_conduct.cu)
  scanbench_test(gpu-harness SOURCES gpu_test.c LIBRARIES harness mock_gpu_support LABELS sanitize
                 DEPENDS ${on_simulator} plugin-gpu_conduct variant-lookback variant-cuda-copy)
  get_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/variants PROPERTY BUILDSYSTEM_TARGETS)
  set(cuda_variants "")
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    if(sources MATCHES "\\.cu" AND target MATCHES "^variant-(.+)")
      list(APPEND cuda_variants ${CMAKE_MATCH_1})
      add_dependencies(tests ${target})
    endif()
  endforeach()
  list(JOIN cuda_variants "," cuda_variants)
  add_test(NAME gpu-contexts COMMAND test-gpu-harness ${cuda_variants})
  scanbench_test(sim-command SOURCES sim_test.c LIBRARIES harness DEPENDS ${on_simulator})
  target_compile_definitions(test-sim-command PRIVATE NVCC="${CMAKE_CUDA_COMPILER}")
  scanbench_test(sanitizer SOURCES sanitizer_test.c LIBRARIES harness mock_gpu_support
                 LABELS sanitize
                 DEPENDS ${on_simulator} variant-blelloch variant-hillis-steele-shared-naive
                         variant-hillis-steele-grid-sync variant-lookahead)
  add_test(NAME samples-cuda COMMAND test-samples .cu)
  scanbench_test(bare-cuda SOURCES bare_cuda_test.c LIBRARIES harness mock_gpu_support
                 DEPENDS ${on_simulator} python-worker variant-cuda-copy)
  add_test(NAME source-cuda COMMAND test-source cu)
  scanbench_test(tutorial SOURCES manual_test.c DEPENDS ${on_simulator})
  add_test(NAME commands-page COMMAND test-tutorial ${PROJECT_SOURCE_DIR}/docs/commands.md)
endif()

scanbench_test(property SOURCES property_test.c LIBRARIES harness DEPENDS scanbench)
list(JOIN fast_variants "," fast_variants)
target_compile_definitions(test-property PRIVATE FAST_VARIANTS="${fast_variants}")
