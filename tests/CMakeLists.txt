pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Nothing here is in the default build. A folder hangs what its tests need on this target.
add_custom_target(tests)

add_library(test_support STATIC EXCLUDE_FROM_ALL support/support.c)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC
  scanbench_headers PkgConfig::CMOCKA PkgConfig::GLIB PkgConfig::CJSON m)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")

# scanbench_test(NAME SOURCES ... [LIBRARIES ...] [DEPENDS ...] [LABELS ...]): a cmocka program.
# Tests labelled `sanitize` run under ASan and UBSan too. The target `sanitize-tests` builds them.
add_custom_target(sanitize-tests)
function(scanbench_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;DEPENDS;LABELS" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE test_support ${ARG_LIBRARIES})
  if(ARG_DEPENDS)
    add_dependencies(test-${name} ${ARG_DEPENDS})
  endif()
  add_dependencies(tests test-${name})
  if("sanitize" IN_LIST ARG_LABELS)
    add_dependencies(sanitize-tests test-${name})
  endif()
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600 SKIP_RETURN_CODE 77)
endfunction()

scanbench_add_all_subdirectories(EXCLUDE_FROM_ALL)
