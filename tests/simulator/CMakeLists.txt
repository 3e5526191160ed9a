if(NOT SCANBENCH_HAVE_CUDA)
  return()
endif()

add_subdirectory(speed)

# Each program of faults/ becomes a scenario, with the finding that its first line expects.
file(GLOB faults CONFIGURE_DEPENDS faults/*.cu faults/schedules/*.cu faults/correct/*.cu)
set(fault_scenarios "")
foreach(file ${faults})
  get_filename_component(name ${file} NAME_WE)
  file(STRINGS ${file} kind LIMIT_COUNT 1)
  string(REPLACE "// expect: " "" kind ${kind})
  string(REPLACE clean none kind ${kind})
  string(REPLACE warning "always warning" kind ${kind})
  if(file MATCHES "/faults/schedules/")
    set(kind "rare ${kind}")
  endif()
  string(APPEND fault_scenarios "
namespace ${name}::correct {\n#include \"${file}\"\n}
#define FAULT
namespace ${name}::faulty {\n#include \"${file}\"\n}
#undef FAULT
SCENARIO(${name}, \"${kind}\", \"\") { return fault ? ${name}::faulty::main() : ${name}::correct::main(); }
")
endforeach()
configure_file(scenarios/faults.cu.in faults.cu @ONLY)

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.cu)
add_library(simulator-scenario-objects OBJECT ${scenarios} ${CMAKE_CURRENT_BINARY_DIR}/faults.cu)
target_include_directories(simulator-scenario-objects PRIVATE scenarios faults)
target_compile_options(simulator-scenario-objects PRIVATE -g) # for the host's lines
set_target_properties(simulator-scenario-objects PROPERTIES CUDA_ARCHITECTURES 90-virtual)
# Multicast is merely slower without sm_90a.
target_compile_options(simulator-scenario-objects PRIVATE
  -Xptxas=--suppress-async-bulk-multicast-advisory-warning)

add_executable(simulator-scenarios $<TARGET_OBJECTS:simulator-scenario-objects>)
target_link_libraries(simulator-scenarios PRIVATE simulator)
set_target_properties(simulator-scenarios PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)

# The same with the real runtime, for the GPU report.
add_executable(simulator-scenarios-real $<TARGET_OBJECTS:simulator-scenario-objects>)
target_link_libraries(simulator-scenarios-real PRIVATE CUDA::cudart)
set_target_properties(simulator-scenarios-real PROPERTIES LINKER_LANGUAGE CXX)

# Each kind of schedule twice. `test-simulator-scenarios 20` tries more, in minutes.
set(seeds 8)
if(SCANBENCH_SANITIZE)
  set(seeds 1)
endif()
scanbench_test(simulator-scenarios SOURCES scenarios_test.c DEPENDS simulator-scenarios LABELS sanitize)
target_compile_definitions(test-simulator-scenarios PRIVATE SCENARIOS="$<TARGET_FILE:simulator-scenarios>"
  SEEDS=${seeds})
# The longest test starts first, so that no core idles at the end.
set_tests_properties(simulator-scenarios PROPERTIES COST 1000)

add_library(ptx_support STATIC ptx.c)
target_link_libraries(ptx_support PUBLIC simulator_core test_support)
foreach(name detector executor history model)
  scanbench_test(simulator-${name} SOURCES ${name}_test.c LIBRARIES ptx_support LABELS sanitize)
endforeach()
