find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS skimdex/*.cpp)
add_library(commands OBJECT ${sources})
target_include_directories(commands PUBLIC .)
target_link_libraries(commands PUBLIC skimdex_verbs PRIVATE CLI11::CLI11)
target_compile_definitions(commands PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}")
target_compile_options(commands PRIVATE $<$<CONFIG:Release>:-O1>)

# The programs differ only in which commands they link, and which they hand over to another.
if(SKIMDEX_WITH_TOOLKITS)
  add_executable(skimdex hand_over/to_server.cpp hand_over/to_toolkits.cpp hand_over/to_seismic.cpp)
  add_executable(skimdex-service service/server_commands.cpp service/pipeline_commands.cpp service/record_commands.cpp
                 hand_over/to_seismic.cpp)
  target_link_libraries(skimdex-service PRIVATE skimdex_rule_server skimdex_pipeline skimdex_logs)
  add_executable(skimdex-seismic seismic/seismic_command.cpp hand_over/to_server.cpp hand_over/to_toolkits.cpp)
  target_link_libraries(skimdex-seismic PRIVATE commands skimdex_seismic)
  # This is only for the linter, which needs to know how the file is compiled.
  add_library(without_toolkits OBJECT EXCLUDE_FROM_ALL hand_over/without_toolkits.cpp)
  target_link_libraries(without_toolkits PRIVATE commands)
else()
  add_executable(skimdex hand_over/to_server.cpp hand_over/without_toolkits.cpp)
  add_executable(skimdex-service service/server_commands.cpp hand_over/without_toolkits.cpp)
endif()
target_link_libraries(skimdex PRIVATE commands)
target_link_libraries(skimdex-service PRIVATE commands skimdex_server skimdex_mount)

add_executable(skimdex-worker worker/main.cpp worker/fast_compression.cpp)
target_link_libraries(skimdex-worker PRIVATE skimdex_rootio skimdex_execute)
