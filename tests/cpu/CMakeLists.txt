set(serial_loop ${PROJECT_SOURCE_DIR}/variants/cpu/cpu-serial.c)
set(scan_test scan_test.c trial.c wide_kernels.c ${serial_loop})
set_property(SOURCE wide_kernels.c PROPERTY COMPILE_OPTIONS -Wno-psabi -O1)

# Through the shared library, as a user would.
scanbench_test(cpu-api SOURCES api_test.c LIBRARIES scanbench_cpu Threads::Threads LABELS sanitize)
# Not under AddressSanitizer, whose allocator may be locked when another thread forks.
scanbench_test(cpu-fork SOURCES fork_test.c LIBRARIES scanbench_cpu)

scanbench_test(cpu-scan SOURCES ${scan_test} LIBRARIES scanbench_cpu_objects LABELS sanitize)
target_include_directories(test-cpu-scan PRIVATE ${PROJECT_SOURCE_DIR}/library/cpu)

if(NOT SCANBENCH_SANITIZE)
  scanbench_cpu_objects(scanbench_cpu_tsan)
  target_compile_options(scanbench_cpu_tsan PRIVATE -fsanitize=thread -O2 -g1)
  scanbench_test(cpu-tsan SOURCES ${scan_test} LIBRARIES scanbench_cpu_tsan)
  target_include_directories(test-cpu-tsan PRIVATE ${PROJECT_SOURCE_DIR}/library/cpu)
  target_compile_definitions(test-cpu-tsan PRIVATE TRIALS=700)
  target_compile_options(test-cpu-tsan PRIVATE -fsanitize=thread -O1 -g1)
  target_link_options(test-cpu-tsan PRIVATE -fsanitize=thread)
  set_tests_properties(cpu-tsan PROPERTIES ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
  # clang-tidy reads a file once for each command that is listed for it.
  set_target_properties(scanbench_cpu_tsan test-cpu-tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
