file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(cli/main|cuda/[^/]*|templates/[^/]*)\\.c$")

add_library(harness STATIC ${sources})
target_include_directories(harness PUBLIC .)
target_link_libraries(harness PUBLIC scanbench_headers PkgConfig::GLIB PkgConfig::CJSON m)

add_executable(scanbench cli/main.c)
target_link_libraries(scanbench PRIVATE harness)
set_target_properties(scanbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SCANBENCH_BIN_DIR})
install(TARGETS scanbench RUNTIME DESTINATION bin)

scanbench_add_all_subdirectories()
