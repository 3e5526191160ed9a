# Languages, flags and the libraries that the tree depends on.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
if(SCANBENCH_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(SCANBENCH_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${SCANBENCH_SANITIZE};-fno-sanitize-recover=all;-g1>")
  # Instrumented, the unrolled loops of -O3 take minutes to compile.
  set(CMAKE_C_FLAGS_RELEASE "-O1 -DNDEBUG")
  add_link_options(-fsanitize=${SCANBENCH_SANITIZE})
  # UBSan's messages are megabytes of tables, which each of the tests' many processes must load.
  if(SCANBENCH_SANITIZE_TRAP)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize-undefined-trap-on-error>)
    add_link_options(-fsanitize-undefined-trap-on-error)
  endif()
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

# The first nvcc of CUDA 13, whose runtime the simulator stands in for. scripts/setup looks in the
# same places.
function(scanbench_find_nvcc result)
  find_program(on_path nvcc NO_CACHE)
  foreach(nvcc IN ITEMS "$ENV{CUDACXX}" "${on_path}" /usr/local/cuda/bin/nvcc
                        "${PROJECT_SOURCE_DIR}/.toolchain/cuda/bin/nvcc")
    execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "release 13\\.")
      set(${result} "${nvcc}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# The GPUs that are present and that nvcc knows, or else sm_90. A bare number gives both machine
# code and PTX. CMake's own `native` gives no PTX, and fails without a GPU.
function(scanbench_find_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE present ERROR_QUIET TIMEOUT 30)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  string(REPLACE "." "" present "${present}")
  set(found "")
  foreach(architecture ${known})
    if("\n${present}" MATCHES "\n${architecture}\n")
      list(APPEND found ${architecture})
    endif()
  endforeach()
  if(NOT found)
    set(found 90)
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

if(SCANBENCH_CUDA AND NOT CMAKE_CUDA_COMPILER)
  scanbench_find_nvcc(CMAKE_CUDA_COMPILER)
endif()

set(SCANBENCH_HAVE_CUDA OFF)
if(SCANBENCH_CUDA AND CMAKE_CUDA_COMPILER)
  set(SCANBENCH_HAVE_CUDA ON)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    scanbench_find_architectures(architectures)
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures")
  endif()
  # The simulator can stand in for the shared runtime only.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit 13 REQUIRED)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  # No sanitizer instruments a .cu file, so a plain tree's objects are the very same.
  if(SCANBENCH_PLAIN_TREE)
    list(PREPEND CMAKE_CUDA_COMPILER_LAUNCHER
         ${CMAKE_CURRENT_LIST_DIR}/borrow-object ${SCANBENCH_PLAIN_TREE})
  endif()
  # CMake takes nvcc's own library folder for granted, but the loader may not know it.
  string(APPEND CMAKE_CUDA_STANDARD_LIBRARIES " \"-Wl,-rpath,${CUDAToolkit_LIBRARY_DIR}\"")
  message(STATUS "CUDA: ${CMAKE_CUDA_COMPILER}, for architecture ${CMAKE_CUDA_ARCHITECTURES}")
elseif(SCANBENCH_CUDA)
  message(WARNING "There is no nvcc of CUDA 13, so the CUDA variants, the simulator and the "
                  "examples are LEFT OUT. scripts/setup says how to get it; it needs no GPU.")
endif()
