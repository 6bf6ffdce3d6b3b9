find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS skimdex/*.cpp)
add_library(commands OBJECT ${sources})
target_include_directories(commands PUBLIC skimdex ${PROJECT_SOURCE_DIR}/toolkits)
target_link_libraries(commands PUBLIC skimdex_dataset CLI11::CLI11)
target_compile_definitions(commands PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}")

# The three differ only in which commands they link, and which they hand over.
add_executable(skimdex hand_over/to_service.cpp hand_over/to_seismic.cpp)
target_link_libraries(skimdex PRIVATE commands)
add_executable(skimdex-service service/service_commands.cpp service/pipeline_commands.cpp service/record_commands.cpp
               hand_over/to_seismic.cpp)
target_link_libraries(skimdex-service PRIVATE commands skimdex_server skimdex_mount skimdex_pipeline skimdex_logs)
add_executable(skimdex-seismic seismic/seismic_command.cpp hand_over/to_service.cpp)
target_link_libraries(skimdex-seismic PRIVATE commands skimdex_seismic)

add_executable(skimdex-worker worker/main.cpp worker/fast_zlib.cpp)
target_link_libraries(skimdex-worker PRIVATE skimdex_rootio skimdex_dataset)

add_custom_target(programs DEPENDS skimdex skimdex-service skimdex-worker skimdex_xrootd skimdex_logs_work
                  skimdex_api skimdex_pipeline_api _core skimdex-seismic skimdex_seismic_work _seismic)
