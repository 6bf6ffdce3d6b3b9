find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS skimdex/*.cpp)
add_library(commands OBJECT ${sources})
target_include_directories(commands PUBLIC .)
target_link_libraries(commands PUBLIC skimdex_verbs PRIVATE CLI11::CLI11)
target_compile_definitions(commands PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}")
target_compile_options(commands PRIVATE $<$<CONFIG:Release>:-O1>)

# The programs differ only in which commands they link, and which they hand over to another.
add_executable(skimdex)
target_link_libraries(skimdex PRIVATE commands)

add_library(server_commands OBJECT server/server_commands.cpp)
target_link_libraries(server_commands PUBLIC commands skimdex_server)
add_executable(skimdex-server)
target_link_libraries(skimdex-server PRIVATE commands server_commands)

if(SKIMDEX_WITH_TOOLKITS)
  add_executable(skimdex-mount mount/mount_command.cpp)
  target_link_libraries(skimdex-mount PRIVATE commands skimdex_mount)
  add_executable(skimdex-toolkits toolkits/pipeline_commands.cpp toolkits/record_commands.cpp)
  target_link_libraries(skimdex-toolkits PRIVATE commands server_commands skimdex_rule_server skimdex_pipeline
                        skimdex_logs)
  add_executable(skimdex-seismic seismic/seismic_command.cpp)
  target_link_libraries(skimdex-seismic PRIVATE commands skimdex_seismic)
endif()

add_executable(skimdex-worker worker/main.cpp worker/dask_worker.cpp worker/fast_compression.cpp)
target_include_directories(skimdex-worker PRIVATE .)
target_link_libraries(skimdex-worker PRIVATE skimdex_rootio skimdex_skim)
target_compile_options(skimdex-worker PRIVATE $<$<CONFIG:Release>:-O1>)
