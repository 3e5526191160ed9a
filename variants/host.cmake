scanbench_variant(cpu-serial cpu/cpu-serial.c)

scanbench_variant(cpu-lookback cpu/cpu-lookback.c)
target_link_libraries(variant-cpu-lookback PRIVATE scanbench_cpu_objects)

find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(TBB REQUIRED IMPORTED_TARGET tbb)

scanbench_variant(cpu-copy ceilings/cpu-copy.c)
target_link_libraries(variant-cpu-copy PRIVATE OpenMP::OpenMP_C)

add_library(omp_loops OBJECT peers/omp_loops.c)
target_link_libraries(omp_loops PRIVATE scanbench_headers)
target_compile_options(omp_loops PRIVATE -fopenmp-simd -fvisibility=hidden
                       $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

scanbench_variant(omp-simd peers/omp-simd.c)
target_link_libraries(variant-omp-simd PRIVATE omp_loops)

scanbench_variant(tbb peers/tbb.cpp)
target_link_libraries(variant-tbb PRIVATE omp_loops PkgConfig::TBB)

scanbench_variant(std-parallel peers/std-parallel.cpp)
target_link_libraries(variant-std-parallel PRIVATE PkgConfig::TBB)

# This puts the standard on the command line, where clang-tidy needs it.
set_target_properties(variant-tbb variant-std-parallel PROPERTIES CXX_EXTENSIONS OFF)
