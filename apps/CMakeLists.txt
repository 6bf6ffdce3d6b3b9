find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS skimdex/*.cpp)
add_executable(skimdex ${sources})
target_link_libraries(skimdex PRIVATE skimdex::skimdex skimdex_base CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(skimdex PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}")

add_executable(skimdex-worker worker/main.cpp)
target_link_libraries(skimdex-worker PRIVATE skimdex_rootio)

add_custom_target(programs DEPENDS skimdex skimdex-worker)
